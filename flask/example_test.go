package flask_test

import (
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"time"

	"github.com/hotpath/hotpath/flask"
)

func Example() {
	app, err := flask.New(flask.Config{SecretKey: "the Flask app's SECRET_KEY"})
	if err != nil {
		log.Fatal(err)
	}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /login", func(w http.ResponseWriter, r *http.Request) {
		// Check the password first, with package password.
		if err := app.Session(r).Login(w, "42", false); err != nil {
			http.Error(w, "The login failed.", http.StatusInternalServerError)
		}
	})
	mux.HandleFunc("GET /account", func(w http.ResponseWriter, r *http.Request) {
		id := flask.UserID(r.Context())
		if id == "" {
			http.Redirect(w, r, "/login", http.StatusSeeOther)
			return
		}
		fmt.Println("user", id)
	})
	handler := http.NewCrossOriginProtection().Handler(app.Middleware(mux))

	login := httptest.NewRecorder()
	handler.ServeHTTP(login, request("POST", "/login", ""))
	handler.ServeHTTP(httptest.NewRecorder(), request("GET", "/account", login.Header().Get("Set-Cookie")))
	// Output: user 42
}

func ExampleSession_CheckCSRF() {
	app, err := flask.New(flask.Config{SecretKey: "the Flask app's SECRET_KEY"})
	if err != nil {
		log.Fatal(err)
	}
	page := httptest.NewRecorder()
	token, err := app.Session(request("GET", "/form", "")).CSRFToken(page)
	if err != nil {
		log.Fatal(err)
	}

	// A handler gets the token from r.PostFormValue("csrf_token").
	fmt.Println(app.Session(request("POST", "/form", page.Header().Get("Set-Cookie"))).CheckCSRF(token))
	fmt.Println(app.Session(request("POST", "/form", "")).CheckCSRF(token))
	// Output:
	// <nil>
	// flask: invalid cookie or token: the session has no CSRF token
}

func ExampleSigner() {
	app, err := flask.New(flask.Config{SecretKey: "the Flask app's SECRET_KEY"})
	if err != nil {
		log.Fatal(err)
	}
	// In Python: URLSafeTimedSerializer(app.secret_key, salt="confirm-email")
	signer := app.Signer("confirm-email")
	token, err := signer.Sign("ada@example.com")
	if err != nil {
		log.Fatal(err)
	}
	var email string
	err = signer.Verify(token, time.Hour, &email)
	fmt.Println(email, err)
	// Output: ada@example.com <nil>
}

// request stands in for a browser.
func request(method, path, setCookie string) *http.Request {
	r := httptest.NewRequest(method, path, nil) //nolint:noctx // It is never sent.
	if cookie, err := http.ParseSetCookie(setCookie); err == nil {
		r.AddCookie(cookie)
	}
	return r
}
