package audit

import (
	"context"
	"errors"

	"github.com/hotpath/hotpath/internal/users/store"
	"github.com/hotpath/hotpath/internal/users/table"
)

// ReadDatabase calls visit for each of hotpath's own users in database or, if
// spec is set, for each active user in that application's table.
//
// The first user gets line 2. For hotpath's own users, the line numbers
// therefore match the CSV that `hotpath users export` prints.
func ReadDatabase(ctx context.Context, database string, spec store.TableSpec, visit func(table.Row) error) error {
	spec, err := spec.Resolve(database)
	if err != nil {
		return err
	}
	var users interface {
		EachUser(context.Context, func(name, hash string) error) error
		Close() error
	}
	if spec.IsSet() {
		users, err = store.OpenTable(ctx, spec)
	} else {
		users, err = store.OpenExisting(ctx, database)
	}
	if err != nil {
		return err
	}
	line := 1
	err = users.EachUser(ctx, func(name, hash string) error {
		line++
		row := table.Row{Line: line, Name: name, Hash: hash}
		if hash == "" {
			row.Err = table.ErrNoHash
		}
		return visit(row)
	})
	return errors.Join(err, users.Close())
}
