package main

import (
	"context"
	"database/sql"
	"errors"
	"log/slog"
	"net/http"

	"github.com/hotpath/hotpath/password"
)

// An app describes how a Python application stores its passwords.
type app struct {
	config       password.Config
	find, update string
}

var flask = app{
	config: password.Config{Method: "scrypt:32768:8:1", ColumnWidth: 256},
	find:   `SELECT password_hash FROM "user" WHERE username = $1`,
	update: `UPDATE "user" SET password_hash = $1 WHERE username = $2 AND password_hash = $3`,
}

var django = app{
	config: password.Config{Method: "django:pbkdf2_sha256:1000000", ColumnWidth: 128},
	find:   `SELECT password FROM auth_user WHERE username = $1 AND is_active`,
	update: `UPDATE auth_user SET password = $1 WHERE username = $2 AND password = $3`,
}

type login struct {
	app
	db     *sql.DB
	hasher *password.Hasher // from password.New(app.config), shared by all requests
}

func (l *login) check(ctx context.Context, name, given string) (bool, error) {
	var stored sql.NullString
	if err := l.db.QueryRowContext(ctx, l.find, name).Scan(&stored); err != nil && !errors.Is(err, sql.ErrNoRows) {
		return false, err
	}
	if _, err := l.hasher.Check(stored.String); err != nil {
		if stored.String != "" {
			slog.Error("a stored hash cannot be checked", "username", name, "cause", err)
		}
		// A login for a missing user must take as long as a wrong password.
		return false, l.hasher.VerifyUnknown(ctx, given)
	}
	ok, upgraded, err := l.hasher.VerifyAndUpgrade(ctx, stored.String, given)
	if upgraded != "" {
		// The update matches the old hash, so it cannot undo a change of password.
		if _, err := l.db.ExecContext(ctx, l.update, upgraded, name, stored.String); err != nil {
			slog.Warn("an upgraded hash was not stored", "username", name, "cause", err)
		}
	}
	return ok, err
}

func (l *login) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, 64<<10)
	switch ok, err := l.check(r.Context(), r.PostFormValue("username"), r.PostFormValue("password")); {
	case ok:
		w.WriteHeader(http.StatusNoContent) // start your session here
	case err == nil, errors.Is(err, password.ErrTooLong):
		http.Error(w, "wrong username or password", http.StatusUnauthorized)
	default: // password.ErrBusy, a client that disconnected, or a database error
		slog.Warn("a login was not checked", "cause", err)
		w.Header().Set("Retry-After", "1")
		http.Error(w, "try again", http.StatusServiceUnavailable)
	}
}
