package django_test

import (
	"context"
	"database/sql"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"time"

	_ "modernc.org/sqlite"

	"github.com/hotpath/hotpath/django"
)

func Example() {
	app, err := django.New(django.Config{SecretKey: "the project's SECRET_KEY", DB: openDatabase(), Dialect: django.SQLite})
	if err != nil {
		log.Fatal(err)
	}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /login", func(w http.ResponseWriter, r *http.Request) {
		// Find the user and check the password first, with package password.
		id, storedHash := "42", "pbkdf2_sha256$..."
		session, err := app.Session(r)
		if err == nil {
			err = session.Login(w, id, storedHash)
		}
		if err != nil {
			http.Error(w, "The login failed.", http.StatusServiceUnavailable)
		}
	})
	mux.HandleFunc("GET /account", func(w http.ResponseWriter, r *http.Request) {
		id := django.UserID(r.Context())
		if id == "" {
			http.Redirect(w, r, "/login", http.StatusSeeOther)
			return
		}
		fmt.Println("user", id)
	})
	handler := http.NewCrossOriginProtection().Handler(app.Middleware(mux))

	ctx, login := context.Background(), httptest.NewRecorder()
	handler.ServeHTTP(login, httptest.NewRequestWithContext(ctx, "POST", "/login", nil))
	next := httptest.NewRequestWithContext(ctx, "GET", "/account", nil)
	for _, cookie := range login.Result().Cookies() {
		next.AddCookie(cookie)
	}
	handler.ServeHTTP(httptest.NewRecorder(), next)
	// Output: user 42
}

func ExampleApp_ResetToken() {
	app, err := django.New(django.Config{SecretKey: "the project's SECRET_KEY", DB: openDatabase(), Dialect: django.SQLite})
	if err != nil {
		log.Fatal(err)
	}
	user, err := app.User(context.Background(), "42")
	if err != nil {
		log.Fatal(err)
	}
	token := app.ResetToken(user)
	fmt.Println(app.CheckResetToken(user, token) == nil)

	user.LastLogin = time.Now()
	fmt.Println(app.CheckResetToken(user, token) == nil)
	// Output:
	// true
	// false
}

// openDatabase stands in for the database that Django's migrations make.
func openDatabase() *sql.DB {
	db, err := sql.Open("sqlite", ":memory:")
	if err != nil {
		log.Fatal(err)
	}
	db.SetMaxOpenConns(1)
	if _, err := db.ExecContext(context.Background(), `
		CREATE TABLE django_session (session_key PRIMARY KEY, session_data, expire_date);
		CREATE TABLE auth_user (id integer PRIMARY KEY, password, email, last_login, is_active);
		INSERT INTO auth_user VALUES (42, 'pbkdf2_sha256$...', 'ada@example.com', NULL, TRUE)`); err != nil {
		log.Fatal(err)
	}
	return db
}
