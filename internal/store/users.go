package store

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"database/sql"
	"errors"
	"math/rand/v2"
)

// A User is a name and its stored hash.
type User struct {
	Name, Hash string
	generation int64
}

// User finds a user by exact name.
func (s *Store) User(ctx context.Context, name string) (User, error) {
	u := User{Name: name}
	err := s.readers.QueryRowContext(ctx, `SELECT password_hash, generation FROM hotpath_users WHERE username = ?`, name).Scan(&u.Hash, &u.generation)
	return u, notFound(err)
}

// HasUsers reports whether anyone could log in.
func (s *Store) HasUsers(ctx context.Context) (exists bool, err error) {
	err = s.readers.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM hotpath_users)`).Scan(&exists)
	return exists, err
}

// EachUser visits one snapshot of the users, in the order they were added.
func (s *Store) EachUser(ctx context.Context, visit func(name, hash string) error) error {
	rows, err := s.readers.QueryContext(ctx, `SELECT username, password_hash FROM hotpath_users ORDER BY id`)
	return eachRow(rows, err, func() error {
		var name, hash string
		if err := rows.Scan(&name, &hash); err != nil {
			return err
		}
		return visit(name, hash)
	})
}

func eachRow(rows *sql.Rows, err error, scan func() error) error {
	if err != nil {
		return err
	}
	for err == nil && rows.Next() {
		err = scan()
	}
	return errors.Join(err, rows.Err(), rows.Close())
}

// Rehash stores a new hash of the same password. It returns ErrNotFound if the
// hash has changed since u was read.
func (s *Store) Rehash(ctx context.Context, u User, hash string) error {
	return changedAny(s.writer.ExecContext(ctx, `UPDATE hotpath_users SET password_hash = ? WHERE username = ? AND password_hash = ?`, hash, u.Name, u.Hash))
}

// DecoyHash returns the hash whose cost a login under name should have if
// there is no such user, or "" if there are no users at all.
//
// A real table mixes costs, so one fixed cost would mark the unknown names.
// Each name instead stands for one stored user, chosen by a secret key.
func (s *Store) DecoyHash(ctx context.Context, name string) (hash string, err error) {
	var lastID int64
	if err := s.readers.QueryRowContext(ctx, `SELECT coalesce(max(id), 0) FROM hotpath_users`).Scan(&lastID); err != nil || lastID == 0 {
		return "", err
	}
	mac := hmac.New(sha256.New, []byte(s.decoyKey))
	mac.Write([]byte(name))
	id := stableChoice([32]byte(mac.Sum(nil)), lastID)
	err = s.readers.QueryRowContext(ctx, `SELECT password_hash FROM hotpath_users WHERE id >= ? ORDER BY id LIMIT 1`, id).Scan(&hash)
	return hash, err
}

// stableChoice picks evenly from 1 to n, and when n grows it keeps its pick
// unless it moves to one of the new numbers (Lamping and Veach's jump
// consistent hash). A cost that changed with each sign-up would give a name away.
func stableChoice(seed [32]byte, n int64) int64 {
	random := rand.New(rand.NewChaCha8(seed)) //nolint:gosec // ChaCha8 under a secret seed.
	for choice := int64(1); ; {
		next := float64(choice)/(1-random.Float64()) + 1
		if next >= float64(n)+1 {
			return choice
		}
		choice = int64(next)
	}
}
