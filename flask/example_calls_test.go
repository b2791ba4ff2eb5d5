package flask_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"time"

	"github.com/hotpath/hotpath/flask"
)

func ExampleNew() {
	_, err := flask.New(flask.Config{
		SecretKey:     "the Flask app's SECRET_KEY",
		SessionCookie: http.Cookie{Domain: "example.com", Secure: true},
		Protection:    flask.StrongProtection,
	})
	fmt.Println(err)
	_, err = flask.New(flask.Config{})
	fmt.Println(err)
	// Output:
	// <nil>
	// flask: SecretKey is empty
}

func ExampleUserID() {
	app := newApp()
	handler := app.Middleware(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		fmt.Printf("%q\n", flask.UserID(r.Context()))
	}))
	handler.ServeHTTP(httptest.NewRecorder(), visit(nil))
	handler.ServeHTTP(httptest.NewRecorder(), loggedIn(app))
	// Output:
	// ""
	// "42"
}

func ExampleApp_Middleware() {
	app, w := newApp(), httptest.NewRecorder()
	app.Middleware(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// The middleware lets everyone through, so the handler decides.
		if flask.UserID(r.Context()) == "" {
			http.Redirect(w, r, "/login", http.StatusSeeOther)
		}
	})).ServeHTTP(w, visit(nil))
	fmt.Println(w.Code, w.Header().Get("Vary"))
	// Output: 303 Cookie
}

func ExampleApp_Session() {
	app := newApp()
	// In Gin, the request is c.Request.
	fmt.Println(app.Session(loggedIn(app)).UserID())
	// Output: 42
}

func ExampleSession_UserID() {
	app := newApp()
	fmt.Printf("%q %q\n", app.Session(visit(nil)).UserID(), app.Session(loggedIn(app)).UserID())
	// Output: "" "42"
}

func ExampleSession_Login() {
	app, w := newApp(), httptest.NewRecorder()
	// Check the password first, with package password.
	if err := app.Session(visit(nil)).Login(w, "42", true); err != nil {
		log.Fatal(err)
	}
	for _, cookie := range w.Result().Cookies() {
		fmt.Println(cookie.Name)
	}
	// Output:
	// session
	// remember_token
}

func ExampleSession_Logout() {
	app, w := newApp(), httptest.NewRecorder()
	if err := app.Session(loggedIn(app)).Logout(w); err != nil {
		log.Fatal(err)
	}
	fmt.Println(app.Session(visit(w)).UserID() == "")
	// Output: true
}

func ExampleSession_Refused() {
	app, r := newApp(), visit(nil)
	r.Header.Set("Cookie", "session=made-up")
	fmt.Println(app.Session(r).Refused())
	// Output: flask: invalid cookie or token: the signature is wrong, so it was changed or signed with another key
}

func ExampleSession_Expires() {
	app := newApp()
	left := time.Until(app.Session(loggedIn(app)).Expires())
	fmt.Println(left.Round(time.Hour).Hours()/24, "days")
	// Output: 31 days
}

func ExampleSession_Get() {
	app := newApp()
	var id string
	found, err := app.Session(loggedIn(app)).Get("_user_id", &id)
	fmt.Println(id, found, err)
	// Output: 42 true <nil>
}

func ExampleSession_Set() {
	app := newApp()
	session := app.Session(visit(nil))
	if err := session.Set("cart", []int{3, 5}); err != nil {
		log.Fatal(err)
	}
	var cart []int
	found, err := session.Get("cart", &cart)
	fmt.Println(cart, found, err)
	// Output: [3 5] true <nil>
}

func ExampleSession_Save() {
	app, w := newApp(), httptest.NewRecorder()
	session := app.Session(visit(nil))
	if err := errors.Join(session.Set("theme", "dark"), session.Save(w)); err != nil {
		log.Fatal(err)
	}
	var theme string
	found, err := app.Session(visit(w)).Get("theme", &theme)
	fmt.Println(theme, found, err)
	// Output: dark true <nil>
}

func ExampleSession_Delete() {
	app := newApp()
	session := app.Session(visit(nil))
	if err := session.Set("theme", "dark"); err != nil {
		log.Fatal(err)
	}
	session.Delete("theme")
	fmt.Println(session.Get("theme", new(string)))
	// Output: false <nil>
}

func ExampleSession_CSRFToken() {
	app, w := newApp(), httptest.NewRecorder()
	token := must(app.Session(visit(nil)).CSRFToken(w)) // Put it in the form's field "csrf_token".
	fmt.Println(app.Session(visit(w)).CheckCSRF(token))
	// Output: <nil>
}

func ExampleSession_Clear() {
	app := newApp()
	session := app.Session(loggedIn(app))
	session.Clear()
	fmt.Println(session.UserID() == "")
	// Output: true
}

func ExampleSession_Fresh() {
	app := newApp()
	r := loggedIn(app)
	fmt.Println(app.Session(r).Fresh())
	r.Header.Set("User-Agent", "another browser")
	fmt.Println(app.Session(r).Fresh())
	// Output:
	// true
	// false
}

func ExampleApp_Signer() {
	app := newApp()
	token := must(app.Signer("confirm-email").Sign(42))
	// A token for one purpose does not work for another.
	err := app.Signer("reset-password").Verify(token, time.Hour, new(int))
	fmt.Println(errors.Is(err, flask.ErrInvalid))
	// Output: true
}

func ExampleSigner_Sign() {
	token := must(newApp().Signer("confirm-email").Sign("ada"))
	// Anyone can read the value, which is in base64.
	payload, _, _ := strings.Cut(token, ".")
	fmt.Println(payload)
	// Output: ImFkYSI
}

func ExampleSigner_Verify() {
	signer := newApp().Signer("confirm-email")
	var email string
	err := signer.Verify(must(signer.Sign("ada@example.com")), time.Hour, &email)
	fmt.Println(email, err)
	// Output: ada@example.com <nil>
}

func newApp() *flask.App {
	return must(flask.New(flask.Config{SecretKey: "the Flask app's SECRET_KEY"}))
}

// loggedIn returns a request from a browser that user 42 has logged in with.
func loggedIn(app *flask.App) *http.Request {
	w := httptest.NewRecorder()
	if err := app.Session(visit(nil)).Login(w, "42", false); err != nil {
		log.Fatal(err)
	}
	return visit(w)
}

// visit returns the request that a browser sends after a response, which may be nil.
func visit(after *httptest.ResponseRecorder) *http.Request {
	r := httptest.NewRequestWithContext(context.Background(), "GET", "/", nil)
	if after != nil {
		for _, cookie := range after.Result().Cookies() {
			r.AddCookie(cookie)
		}
	}
	return r
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
