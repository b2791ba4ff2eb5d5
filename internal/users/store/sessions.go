package store

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"time"

	"github.com/hotpath/hotpath/digest"
)

// tokenHash is all that is stored of a token. Looking it up by index leaks
// nothing useful through timing: without the salt a client cannot choose the value that is looked up.
func (s *Store) tokenHash(token string) []byte {
	sum := digest.Sum256(token, s.sessionSalt)
	return sum[:]
}

// StartSession returns a new token of 256 random bits. If the password was
// replaced since u was read, it returns ErrNotFound or a token that is not valid.
func (s *Store) StartSession(ctx context.Context, u User, expires time.Time) (token string, err error) {
	var random [32]byte
	rand.Read(random[:])
	token = base64.RawURLEncoding.EncodeToString(random[:])
	if s.table != nil {
		err = s.change(ctx, `INSERT INTO hotpath_sessions (token_hash, username, expires_at, credential) VALUES (?, ?, ?, ?)`,
			s.tokenHash(token), u.Name, expires.Unix(), s.credential(u.Hash))
	} else {
		err = s.change(ctx, `INSERT INTO hotpath_sessions (token_hash, username, expires_at)
			SELECT ?, username, ? FROM hotpath_users WHERE username = ? AND generation = ? `+s.shareRows,
			s.tokenHash(token), expires.Unix(), u.Name, u.generation)
	}
	if err != nil {
		return "", err
	}
	return token, nil
}

// SessionUser returns the name that a valid token belongs to.
func (s *Store) SessionUser(ctx context.Context, token string, now time.Time) (string, error) {
	name, credential, err := s.session(ctx, token, now)
	switch {
	case err != nil:
	case s.table != nil:
		err = s.checkCredential(ctx, name, credential)
	case credential != nil: // The session was started for a user in an application's table.
		err = ErrNotFound
	}
	if err != nil {
		return "", err
	}
	return name, nil
}

func (s *Store) session(ctx context.Context, token string, now time.Time) (name string, credential []byte, err error) {
	err = s.queryRow(ctx, `SELECT username, credential FROM hotpath_sessions WHERE token_hash = ? AND expires_at > ?`,
		s.tokenHash(token), now.Unix()).Scan(&name, &credential)
	return name, credential, s.notFound(err)
}

// EndSession revokes a token that has not expired, and returns once that is on the disk.
func (s *Store) EndSession(ctx context.Context, token string, now time.Time) error {
	// Checking first keeps made-up tokens out of the writer's queue.
	if _, _, err := s.session(ctx, token, now); err != nil {
		return err
	}
	const revoke = `DELETE FROM hotpath_sessions WHERE token_hash = ?`
	if s.dialect != sqlite {
		return s.change(ctx, revoke, s.tokenHash(token))
	}
	conn, err := s.writer.Conn(ctx)
	if err != nil {
		return err
	}
	if _, err = conn.ExecContext(ctx, `PRAGMA synchronous = FULL`); err == nil {
		err = changedAny(conn.ExecContext(ctx, revoke, s.tokenHash(token)))
	}
	_, restoreErr := conn.ExecContext(context.WithoutCancel(ctx), `PRAGMA synchronous = NORMAL`)
	return errors.Join(err, restoreErr, conn.Close())
}

// SweepSessions deletes expired sessions, in batches that let logins write
// in between.
func (s *Store) SweepSessions(ctx context.Context, now time.Time) error {
	const batch = 500
	for {
		deleted, err := rowsAffected(s.writer.ExecContext(ctx, s.bind(s.sweep), now.Unix(), batch))
		if err != nil || deleted < batch {
			return err
		}
	}
}
