package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
)

// An Import adds many users, or none. Rows wait in a temporary table, so
// memory stays flat, and a running service is held up only by the last step.
// Until Close, the Store it came from cannot write.
type Import struct {
	conn    *sql.Conn
	stage   *sql.Stmt
	replace bool
}

// A Conflict is a row whose name is taken by a different hash.
type Conflict struct {
	Line      int
	Name      string
	FirstLine int // where the import has the name already; 0 if the database has it
}

// Imported counts distinct users.
type Imported struct {
	Added     int64 `json:"added"`
	Replaced  int64 `json:"replaced"`
	Unchanged int64 `json:"unchanged"`
}

// ErrConflict means that an import was refused over its conflicts.
var ErrConflict = errors.New("a name is taken by a user with another hash")

// AddUser is an import of one user.
func (s *Store) AddUser(ctx context.Context, name, hash string, replace bool) (Imported, error) {
	i, err := s.BeginImport(ctx, replace)
	if err != nil {
		return Imported{}, err
	}
	defer i.Close()
	if err = i.Add(ctx, 1, name, hash); err == nil {
		err = i.Check(ctx, func(Conflict) {})
	}
	if err != nil {
		return Imported{}, err
	}
	return i.Commit(ctx)
}

// BeginImport starts an import. With replace, a user who has another hash gets
// the new one and is logged out everywhere. The caller must Close it.
func (s *Store) BeginImport(ctx context.Context, replace bool) (*Import, error) {
	conn, err := s.writer.Conn(ctx)
	if err != nil {
		return nil, err
	}
	i := &Import{conn: conn, replace: replace}
	// A deferred transaction that touches only temp locks nothing. Names come in
	// no order, so with the usual 2 MiB of cache most miss the index of a large table.
	_, err = conn.ExecContext(ctx, `
		PRAGMA synchronous = FULL;
		PRAGMA main.cache_size = -16384;
		CREATE TEMP TABLE staged (line INTEGER NOT NULL, username TEXT NOT NULL, password_hash TEXT NOT NULL);
		BEGIN DEFERRED`)
	if err == nil {
		i.stage, err = conn.PrepareContext(ctx, `INSERT INTO staged VALUES (?, ?, ?)`)
	}
	if err != nil {
		i.Close()
		return nil, err
	}
	return i, nil
}

// Add stages a user. The line is only for reporting conflicts.
func (i *Import) Add(ctx context.Context, line int, name, hash string) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	// Watching a context would cost the driver a goroutine a row.
	_, err := i.stage.ExecContext(context.WithoutCancel(ctx), line, name, hash)
	return err
}

// Check reports the conflicts within the import and, unless it replaces,
// with the database. Call it once, after the last Add and before Commit.
func (i *Import) Check(ctx context.Context, report func(Conflict)) error {
	if _, err := i.conn.ExecContext(ctx, `CREATE INDEX temp.staged_by_name ON staged (username); COMMIT`); err != nil {
		return err
	}
	rows, err := i.conn.QueryContext(ctx, `
		SELECT later.line, later.username, earlier.line
		FROM (SELECT username, min(rowid) AS first FROM staged GROUP BY username HAVING count(*) > 1) AS repeated
		JOIN staged AS earlier ON earlier.rowid = repeated.first
		JOIN staged AS later ON later.username = repeated.username AND later.password_hash <> earlier.password_hash
		UNION ALL
		SELECT line, username, 0 FROM staged JOIN hotpath_users AS u USING (username)
		WHERE NOT ? AND staged.password_hash <> u.password_hash
		ORDER BY 1`, i.replace)
	conflicts := 0
	err = eachRow(rows, err, func() error {
		var c Conflict
		if err := rows.Scan(&c.Line, &c.Name, &c.FirstLine); err != nil {
			return err
		}
		conflicts++
		report(c)
		return nil
	})
	if err == nil && conflicts > 0 {
		return ErrConflict
	}
	return err
}

// Commit writes the import in one transaction.
func (i *Import) Commit(ctx context.Context) (Imported, error) {
	var result Imported
	var distinct int64
	var err error
	run := func(statement string) (changed int64) {
		if err == nil {
			changed, err = rowsAffected(i.conn.ExecContext(ctx, statement))
		}
		return changed
	}
	if err := i.conn.QueryRowContext(ctx, `SELECT count(DISTINCT username) FROM staged`).Scan(&distinct); err != nil {
		return result, err
	}
	run(`BEGIN IMMEDIATE`)
	const differs = `u.username = staged.username AND u.password_hash <> staged.password_hash`
	run(`DELETE FROM hotpath_sessions WHERE username IN (SELECT u.username FROM staged, hotpath_users AS u WHERE ` + differs + `)`)
	result.Replaced = run(`UPDATE hotpath_users AS u SET password_hash = staged.password_hash, generation = generation + 1 FROM staged WHERE ` + differs)
	if err == nil && result.Replaced > 0 && !i.replace { // another process wrote since Check
		return Imported{}, ErrConflict
	}
	result.Added = run(`
		INSERT INTO hotpath_users (username, password_hash)
		SELECT username, password_hash FROM staged WHERE true ORDER BY rowid ON CONFLICT DO NOTHING`)
	ctx = context.WithoutCancel(ctx) // a commit must not be reported as cancelled
	run(`COMMIT`)
	if err != nil {
		return Imported{}, err
	}
	result.Unchanged = distinct - result.Added - result.Replaced
	return result, nil
}

// Close discards whatever was not committed.
func (i *Import) Close() {
	if i.stage != nil {
		_ = i.stage.Close()
	}
	// Closing the connection itself rolls back and drops the temporary table.
	_ = i.conn.Raw(func(any) error { return driver.ErrBadConn })
}
