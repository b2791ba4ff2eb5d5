package main

import (
	"cmp"
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/hotpath/hotpath/internal/users/store"
)

// existingTable is the flags that name an application's own user table. Each
// command adds those for the username and hash columns itself.
type existingTable struct{ spec store.TableSpec }

func (e *existingTable) addFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&e.spec.Database, "users-db", "", "SQLite file or `URL` of the application's database (default --db, with --users-table)")
	cmd.Flags().StringVar(&e.spec.Name, "users-table", "", "the application's own `table` of users (default user, with --users-db)")
	cmd.Flags().StringVar(&e.spec.ActiveColumn, "active-column", "", "its `column` that must be true for a user to log in")
}

func (e *existingTable) named() bool { return e.spec.Database != "" || e.spec.Name != "" }

// openTable returns nil if no table was named.
func (e *existingTable) openTable(ctx context.Context, database string, writable bool) (*store.Table, error) {
	if !e.named() && e.spec.ActiveColumn != "" {
		return nil, errors.New("--active-column needs --users-table or --users-db")
	} else if !e.named() {
		return nil, nil
	}
	s := &e.spec
	s.Database, s.Name, s.Writable = cmp.Or(s.Database, database), cmp.Or(s.Name, "user"), writable
	s.NameColumn, s.HashColumn = cmp.Or(s.NameColumn, "username"), cmp.Or(s.HashColumn, "password_hash")
	return store.OpenTable(ctx, *s)
}
