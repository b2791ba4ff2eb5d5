package store

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/pressly/goose/v3"
)

// A released migration is never edited: add another.
//
//go:embed migrations/*.sql
var migrations embed.FS

const versionTable = "hotpath_migrations"

func (s *Store) migrate(ctx context.Context) error {
	var tables, ours int
	err := s.writer.QueryRowContext(ctx, `SELECT count(*), count(*) FILTER (WHERE name = ?) FROM sqlite_schema`, versionTable).Scan(&tables, &ours)
	if err != nil {
		return err
	}
	if tables > 0 && ours == 0 {
		return errors.New("it belongs to another program and was left as it is; export its users and give that file to `hotpath users import`")
	}
	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(goose.DialectSQLite3, s.writer, files, goose.WithTableName(versionTable), goose.WithDisableGlobalRegistry(true))
	if err != nil {
		return err
	}
	// goose has no lock for SQLite. When two processes start at once, the
	// loser's transaction fails, and its next attempt finds the work done.
	for attempt := 1; ; attempt++ {
		if _, err = s.writer.ExecContext(ctx, `PRAGMA journal_mode = WAL`); err == nil {
			_, err = provider.Up(ctx)
		}
		if err == nil {
			break
		}
		if attempt == 5 || ctx.Err() != nil {
			return err
		}
		time.Sleep(time.Duration(attempt) * 20 * time.Millisecond)
	}
	current, known, err := provider.GetVersions(ctx)
	if err == nil && current > known {
		return fmt.Errorf("a newer hotpath wrote it: its version is %d, and this one reads up to %d", current, known)
	}
	return err
}
