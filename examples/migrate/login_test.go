package main

import (
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// The password is "pw".
const old = "md5$salt$963e2232fa95666443f1ee9ffcdceda0"

func TestLogin(t *testing.T) {
	for _, c := range []struct {
		app
		schema, upgraded string
	}{
		{flask, `CREATE TABLE "user" (username, password_hash); INSERT INTO "user" VALUES ('demo', $1), ('barred', NULL), ('cut', 'md5$s$ab')`, "scrypt:32768:8:1$"},
		{django, `CREATE TABLE auth_user (username, password, is_active); INSERT INTO auth_user VALUES ('demo', $1, 1), ('barred', $1, 0), ('cut', 'md5$s$ab', 1)`, "pbkdf2_sha256$1000000$"},
	} {
		path := filepath.Join(t.TempDir(), "app.db")
		if err := os.WriteFile(path, nil, 0o600); err != nil {
			t.Fatal(err)
		}
		l, err := newLogin(c.app, path)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = l.db.Close() })
		if _, err := l.db.ExecContext(t.Context(), c.schema, old); err != nil {
			t.Fatal(err)
		}
		for _, attempt := range []struct {
			name, password string
			want           int
		}{{"demo", "wrong", 401}, {"demo", "pw", 204}, {"demo", "pw", 204}, {"barred", "pw", 401}, {"cut", "pw", 401}, {"nobody", "pw", 401}} {
			form := url.Values{"username": {attempt.name}, "password": {attempt.password}}
			request, reply := httptest.NewRequestWithContext(t.Context(), "POST", "/login", strings.NewReader(form.Encode())), httptest.NewRecorder()
			request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
			if l.ServeHTTP(reply, request); reply.Code != attempt.want {
				t.Errorf("%+v: got %d", attempt, reply.Code)
			}
		}
		var stored string
		if err := l.db.QueryRowContext(t.Context(), c.find, "demo").Scan(&stored); err != nil || !strings.HasPrefix(stored, c.upgraded) {
			t.Errorf("the row holds %q, %v", stored, err)
		}
	}
}

func TestGuideQuotesThisCode(t *testing.T) {
	read := func(path string) string {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		return strings.ReplaceAll(string(text), "\r\n", "\n")
	}
	blocks := regexp.MustCompile("(?s)```go\n(.*?)```").FindAllStringSubmatch(read("../../docs/migrating.md"), -1)
	if len(blocks) == 0 {
		t.Fatal("the guide has no code")
	}
	for _, block := range blocks {
		if !strings.Contains(read("login.go"), block[1]) {
			t.Errorf("login.go does not have:\n%s", block[1])
		}
	}
}
