package store

import (
	"context"
	"database/sql"
)

// A User is a name and its stored hash.
type User struct {
	Name, Hash string
	generation int64 // in hotpath_users
	stored     any   // in an application's table, the hash as the driver gave it
}

// User finds a user by name. In hotpath's own table the name must match exactly.
// In an application's table, the database decides how names compare.
func (s *Store) User(ctx context.Context, name string) (User, error) {
	if s.table != nil {
		return s.table.user(ctx, name)
	}
	u := User{Name: name}
	err := s.queryRow(ctx, `SELECT password_hash, generation FROM hotpath_users WHERE username = ?`, name).Scan(&u.Hash, &u.generation)
	return u, s.notFound(err)
}

// HasUsers reports whether there is any user.
func (s *Store) HasUsers(ctx context.Context) (bool, error) {
	if s.table != nil {
		return s.table.hasRows(ctx, s.table.table)
	}
	return s.hasRows(ctx, "hotpath_users")
}

// EachUser visits one snapshot of hotpath's own users, in the order they were added.
func (s *Store) EachUser(ctx context.Context, visit func(name, hash string) error) error {
	return s.eachRow(ctx, func(rows *sql.Rows) error {
		var name, hash string
		if err := rows.Scan(&name, &hash); err != nil {
			return err
		}
		return visit(name, hash)
	}, `SELECT username, password_hash FROM hotpath_users ORDER BY id`)
}

// Rehash stores a new hash of the same password, and keeps the user's sessions.
// It returns ErrNotFound if the hash has changed since u was read.
func (s *Store) Rehash(ctx context.Context, u User, hash string) error {
	if s.table != nil {
		return s.rehashInTable(ctx, u, hash)
	}
	return s.change(ctx, `UPDATE hotpath_users SET password_hash = ? WHERE username = ? AND password_hash = ?`, hash, u.Name, u.Hash)
}
