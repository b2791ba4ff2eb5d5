package main

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/hotpath/hotpath/internal/testenv"
	"github.com/hotpath/hotpath/internal/users/store/storetest"
)

func TestDeactivatedAndDeletedUsersStayOut(t *testing.T) {
	database := storetest.New(t, storetest.SQLite).Address
	importing := func(table string) {
		cmd := exec.CommandContext(t.Context(), "hotpath", "users", "import", "-", "--db", database)
		cmd.Stdin = strings.NewReader(table)
		testenv.Must(cmd.Output())
	}
	importing("username,password,is_active\noskar,plain$$tide,f\nmarit,plain$$moss,t\n")
	s := startService(t, "--db", database)
	s.logIn(t, "oskar", "tide", 401)
	token := s.logIn(t, "marit", "moss", 200)

	testenv.Must(exec.CommandContext(t.Context(), testenv.Program(t, "sqlite3"), "-cmd", ".timeout 10000", database, `DELETE FROM hotpath_users WHERE username = 'marit'`).Output())
	s.expectSession(t, token, 401)
	importing("username,password\nmarit,plain$$moss\n")
	s.expectSession(t, token, 401)
	s.expectSession(t, s.logIn(t, "marit", "moss", 200), 200)
}

func TestAnIgnoredActiveColumnIsAWarning(t *testing.T) {
	db := storetest.New(t, storetest.SQLite)
	db.Run(t, `CREATE TABLE user (username TEXT, password_hash TEXT, is_active BOOLEAN)`)
	for column, warns := range map[string]bool{"": true, "is_active": false} {
		s := startService(t, "--users-db", db.Address, "--db", storetest.New(t, storetest.SQLite).Address, "--active-column="+column)
		if strings.Contains(s.banner, "deactivated users can log in") != warns {
			t.Errorf("with %q, it said %s", column, s.banner)
		}
	}
}
