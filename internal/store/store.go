// Package store keeps the login service's users and sessions in a SQLite file.
package store

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	_ "modernc.org/sqlite" // registers the driver
)

// ErrNotFound means that there is no such user or live session.
var ErrNotFound = errors.New("store: not found")

// A Store is safe for concurrent use, also by several processes.
type Store struct {
	// SQLite has one writer at a time. Queueing for a single connection here is
	// fair and can be cancelled, and its own busy handler is neither.
	writer, readers *sql.DB

	sessionSalt, decoyKey string
}

// Open opens the database at path, creating it if need be, and migrates it to
// the current version.
func Open(ctx context.Context, path string) (*Store, error) { return open(ctx, path, os.O_CREATE) }

// OpenExisting is [Open] for a database that must be there already.
func OpenExisting(ctx context.Context, path string) (*Store, error) { return open(ctx, path, 0) }

func open(ctx context.Context, path string, create int) (*Store, error) {
	if scheme, _, isURL := strings.Cut(path, "://"); isURL {
		// The rest of a URL may hold a password.
		return nil, fmt.Errorf("the database must be the path of a SQLite file, not a %.20q URL", scheme)
	}
	if path == "" || path == ":memory:" {
		return nil, errors.New("the database must be the path of a SQLite file")
	}
	uri, err := fileURI(path, create)
	if err != nil {
		return nil, fmt.Errorf("database %s: %w", path, err)
	}
	s := new(Store)
	// With synchronous=NORMAL a commit survives the process but not a power cut,
	// which at worst makes a user log in again. Imports and logouts ask for FULL.
	// secure_delete keeps a replaced weak hash from lingering in a free page.
	if s.writer, err = sql.Open("sqlite", uri+"&_txlock=immediate&_pragma=synchronous(NORMAL)&_pragma=secure_delete(FAST)"); err != nil {
		return nil, err
	}
	if s.readers, err = sql.Open("sqlite", uri+"&_pragma=query_only(1)"); err != nil {
		return nil, errors.Join(err, s.writer.Close())
	}
	s.writer.SetMaxOpenConns(1)
	readers := 2 * runtime.GOMAXPROCS(0)
	s.readers.SetMaxOpenConns(readers)
	s.readers.SetMaxIdleConns(readers)

	if err = s.migrate(ctx); err == nil {
		s.sessionSalt, err = s.secret(ctx, "session_salt")
	}
	if err == nil {
		s.decoyKey, err = s.secret(ctx, "decoy_key")
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("database %s: %w", path, err), s.Close())
	}
	return s, nil
}

// fileURI makes the file itself, because SQLite would make it readable by all.
func fileURI(path string, create int) (string, error) {
	info, err := os.Stat(path)
	// Only a new file is opened here: closing a descriptor of one that this
	// process has open in SQLite would drop SQLite's locks on it.
	if errors.Is(err, fs.ErrNotExist) && create != 0 {
		var file *os.File
		if file, err = os.OpenFile(path, os.O_RDWR|create, 0o600); err == nil { //nolint:gosec // The operator names the file.
			err = file.Close()
		}
	} else if err == nil && info.IsDir() {
		err = errors.New("is a directory")
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	if err != nil {
		return "", err
	}
	if path, err = filepath.Abs(path); err != nil {
		return "", err
	}
	uri := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: "mode=rw&_pragma=busy_timeout(10000)"}
	return uri.String(), nil
}

// secret returns a random value that is drawn once for each database.
func (s *Store) secret(ctx context.Context, name string) (value string, err error) {
	err = s.readers.QueryRowContext(ctx, `SELECT value FROM hotpath_secrets WHERE name = ?`, name).Scan(&value)
	if errors.Is(err, sql.ErrNoRows) {
		err = s.writer.QueryRowContext(ctx, `
			INSERT INTO hotpath_secrets (name, value) VALUES (?, ?)
			ON CONFLICT (name) DO UPDATE SET value = value RETURNING value`, name, rand.Text()).Scan(&value)
	}
	return value, err
}

// Close waits for running queries and closes the database.
func (s *Store) Close() error { return errors.Join(s.readers.Close(), s.writer.Close()) }

func notFound(err error) error {
	if errors.Is(err, sql.ErrNoRows) {
		return ErrNotFound
	}
	return err
}

// changedAny returns ErrNotFound for a statement that changed no row.
func changedAny(result sql.Result, err error) error {
	changed, err := rowsAffected(result, err)
	if err == nil && changed == 0 {
		return ErrNotFound
	}
	return err
}

func rowsAffected(result sql.Result, err error) (int64, error) {
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}
