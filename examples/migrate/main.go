// Command migrate is the login described in docs/migrating.md. It serves
// POST /login from the SQLite database of a Flask or Django application, and
// upgrades the old hashes in it:
//
//	go run ./examples/migrate django db.sqlite3
package main

import (
	"database/sql"
	"log"
	"net/http"
	"os"
	"time"

	_ "modernc.org/sqlite"

	"github.com/hotpath/hotpath/password"
)

func main() {
	apps := map[string]app{"flask": flask, "django": django}
	if len(os.Args) != 3 || apps[os.Args[1]].find == "" {
		log.Fatal("usage: migrate flask|django DATABASE")
	}
	l, err := newLogin(apps[os.Args[1]], os.Args[2])
	if err != nil {
		log.Fatal(err)
	}
	http.Handle("POST /login", l)
	server := &http.Server{Addr: "127.0.0.1:8080", ReadTimeout: 10 * time.Second}
	log.Printf("listening on http://%s", server.Addr)
	log.Fatal(server.ListenAndServe())
}

func newLogin(a app, database string) (*login, error) {
	if _, err := os.Stat(database); err != nil { //nolint:gosec // The operator names the file.
		return nil, err
	}
	hasher, err := password.New(a.config)
	if err != nil {
		return nil, err
	}
	db, err := sql.Open("sqlite", database+"?_pragma=busy_timeout(5000)")
	return &login{a, db, hasher}, err
}
