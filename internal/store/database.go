package store

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/pressly/goose/v3"
)

// connectTimeout keeps a server that is away from holding up a request or a start.
const connectTimeout = 5 * time.Second

// A dialect is what differs between the kinds of database.
type dialect struct {
	name  string // also the folder of its migrations
	goose goose.Dialect
	quote string
	// lock waits until no other process is migrating or importing. The connection holds it.
	lock string
	// shareRows ends a SELECT whose rows must not change before the statement commits.
	shareRows    string
	random       string
	createStaged string
	// indexStaged readies the staged rows for joining.
	indexStaged []string
	begin       string
	// updateFromStaged takes assignments and a condition, on the users as u.
	updateFromStaged, assignHash string
	sweep                        string
	// exactly takes a column, and compares it with a value byte for byte.
	exactly string
	// cannotHold reports whether a lookup failed because no row could have such a value.
	cannotHold func(error) bool
}

type access int

const (
	readOnly access = iota
	readWrite
	create
)

// A database is connections that take "?" as the placeholder.
type database struct {
	*dialect
	// SQLite has one writer at a time. Queueing for a single connection here is
	// fair and can be cancelled, and its own busy handler is neither. For a server, the two are one pool.
	writer, readers *sql.DB
}

// otherForms match the connection strings of libpq and of Go's MySQL driver,
// which would otherwise become the name of a new file, password and all.
var otherForms = regexp.MustCompile(`(?i)(^|[\s;])(host|dbname|user|password)=|@(tcp|unix)\(`)

// IsURL reports whether a database's address is not a file's path. A URL may hold a password.
func IsURL(address string) bool { return strings.Contains(address, "://") }

// Label returns a database's address without its secrets.
func Label(address string) string {
	if !IsURL(address) && otherForms.MatchString(address) {
		return "address"
	}
	if !IsURL(address) || strings.HasPrefix(address, "sqlite:") {
		return address
	}
	u, err := url.Parse(address)
	// An unescaped "/", "?" or "#" in a password moves the rest of it past the host.
	if err != nil || strings.Contains(u.Path+u.Fragment, "@") || u.User == nil && strings.Contains(u.RawQuery, "@") {
		return "URL"
	}
	return u.Scheme + "://" + u.Host + u.Path
}

// openDatabase connects lazily. Ours says that the database is hotpath's, not an application's.
func openDatabase(address string, mode access, ours bool) (*database, error) {
	scheme, rest, isURL := strings.Cut(address, "://")
	if !isURL && otherForms.MatchString(address) {
		return nil, errors.New("write it as a postgres:// or mysql:// URL")
	} else if !isURL {
		return openSQLite(address, mode, ours)
	}
	// SQLAlchemy names the Python driver after a plus.
	scheme, _, _ = strings.Cut(strings.ToLower(scheme), "+")
	if scheme == "sqlite" {
		return openSQLite(strings.TrimPrefix(rest, "/"), mode, ours)
	}
	u, err := url.Parse(scheme + "://" + rest)
	if err != nil || Label(address) == "URL" {
		return nil, errors.New("it is malformed; characters such as / ? # and % in a password must be percent-encoded")
	}
	d := new(database)
	switch scheme {
	case "postgres", "postgresql":
		d.dialect = postgres
		d.writer, err = openPostgres(u)
	case "mysql", "mariadb":
		d.dialect = mysql
		d.writer, err = openMySQL(u)
	default:
		err = errors.New("give the path of a SQLite file, or a postgres:// or mysql:// URL")
	}
	if err != nil {
		return nil, err
	}
	connections := min(4*runtime.GOMAXPROCS(0), 16)
	d.readers = d.writer
	d.writer.SetMaxOpenConns(connections)
	d.writer.SetMaxIdleConns(connections)
	d.writer.SetConnMaxLifetime(5 * time.Minute) // so that a move of the server's name is followed
	return d, nil
}

// Close waits for running queries and closes the database.
func (d *database) Close() error { return errors.Join(d.readers.Close(), d.writer.Close()) }

// connect fails in good time if a server accepts and then says nothing.
func (d *database) connect(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 2*connectTimeout)
	defer cancel()
	return d.readers.PingContext(ctx)
}

func (d *dialect) takeLock(ctx context.Context, conn *sql.Conn) error {
	if d.lock == "" {
		return nil
	}
	var taken sql.NullInt64
	if err := conn.QueryRowContext(ctx, d.lock).Scan(&taken); err != nil || taken.Int64 == 1 {
		return err
	}
	return errors.New("another process has been migrating or importing for too long")
}

// discard closes a connection itself, which rolls back, unlocks and drops its temporary tables.
func discard(conn *sql.Conn) { _ = conn.Raw(func(any) error { return driver.ErrBadConn }) }

// bind numbers the placeholders if the dialect wants that. Those in quoted names are left.
func (d *dialect) bind(query string) string {
	if d != postgres {
		return query
	}
	var out strings.Builder
	n, quoted := 0, false
	for _, r := range query {
		if quoted = quoted != (r == '"'); r == '?' && !quoted {
			n++
			out.WriteString("$" + strconv.Itoa(n))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

func (d *dialect) quoted(name string) string {
	return d.quote + strings.ReplaceAll(name, d.quote, d.quote+d.quote) + d.quote
}

func (d *database) queryRow(ctx context.Context, query string, arguments ...any) *sql.Row {
	return d.readers.QueryRowContext(ctx, d.bind(query), arguments...)
}

func (d *database) eachRow(ctx context.Context, scan func(*sql.Rows) error, query string, arguments ...any) error {
	rows, err := d.readers.QueryContext(ctx, d.bind(query), arguments...)
	return eachRow(rows, err, scan)
}

// change runs a statement, and returns ErrNotFound if it changed no row.
func (d *database) change(ctx context.Context, statement string, arguments ...any) error {
	return changedAny(d.writer.ExecContext(ctx, d.bind(statement), arguments...))
}

func eachRow(rows *sql.Rows, err error, scan func(*sql.Rows) error) error {
	if err != nil {
		return err
	}
	for err == nil && rows.Next() {
		err = scan(rows)
	}
	return cmp.Or(err, rows.Err(), rows.Close())
}

func (d *dialect) notFound(err error) error {
	if errors.Is(err, sql.ErrNoRows) || err != nil && d.cannotHold(err) {
		return ErrNotFound
	}
	return err
}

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

// inDatabase says which database an error is from, on one line.
func inDatabase(address string, err error) error {
	return fmt.Errorf("database %s: %w", Label(address), oneLine{err})
}

type oneLine struct{ error }

func (e oneLine) Error() string { return strings.Join(strings.Fields(e.error.Error()), " ") }
func (e oneLine) Unwrap() error { return e.error }
