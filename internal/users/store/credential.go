package store

import (
	"bytes"
	"context"
	"database/sql"
	"errors"

	"github.com/hotpath/hotpath/digest"
)

// Applications and operators change users without notifying hotpath. So each session stores a
// credential, which is a fingerprint of the user's hash at login. The session ends when
// the hash changes, because that means a new password or a new owner of the name.
// hotpath records its own rehashes, so that they do not end sessions.

func (s *Store) credential(hash string) []byte {
	sum := digest.Sum256(s.decoyKey, hash)
	return sum[:]
}

// origin returns the credential from before the first of hotpath's rehashes.
func (s *Store) origin(ctx context.Context, credential []byte) (origin []byte, err error) {
	err = s.queryRow(ctx, `SELECT origin FROM hotpath_rehashes WHERE credential = ?`, credential).Scan(&origin)
	if errors.Is(err, sql.ErrNoRows) {
		return credential, nil
	}
	return origin, err
}

// checkCredential returns ErrNotFound unless hash is of the password that the user had at login.
func (s *Store) checkCredential(ctx context.Context, hash string, atLogin []byte) error {
	current := s.credential(hash)
	if bytes.Equal(atLogin, current) {
		return nil
	}
	then, err1 := s.origin(ctx, atLogin)
	now, err2 := s.origin(ctx, current)
	if err := errors.Join(err1, err2); err != nil || bytes.Equal(then, now) {
		return err
	}
	return ErrNotFound
}

// recordingRehash records the new hash's origin before it calls swap, because one transaction
// cannot cover two databases. A crash in between leaves a row that nothing matches.
func (s *Store) recordingRehash(ctx context.Context, old, hash string, swap func() error) error {
	origin, err := s.origin(ctx, s.credential(old))
	if err == nil {
		err = s.change(ctx, `INSERT INTO hotpath_rehashes (credential, origin) VALUES (?, ?)`, s.credential(hash), origin)
	}
	if err != nil {
		return err
	}
	// After any other error, the swap may still have happened.
	if err = swap(); errors.Is(err, ErrNotFound) {
		_ = s.change(ctx, `DELETE FROM hotpath_rehashes WHERE credential = ?`, s.credential(hash)) // If this fails, the row is harmless.
	}
	return err
}
