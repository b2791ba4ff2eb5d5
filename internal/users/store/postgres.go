package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"net/url"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
)

// A pooler such as PgBouncer lends a server connection for one transaction, and then to another
// client. So an import is a single transaction, and its lock and temporary tables end with it.
var postgres = &dialect{
	name: "postgres", goose: goose.DialectPostgres, quote: `"`,
	lock:      `SELECT 1 FROM pg_advisory_xact_lock(x'686f7470617468'::bigint)`, // "hotpath"
	shareRows: `FOR SHARE`,
	random:    `random()`,
	beginStaging: []string{
		`BEGIN ISOLATION LEVEL READ COMMITTED`,
		`CREATE TEMP TABLE staged (place BIGINT NOT NULL, line BIGINT NOT NULL,
			username TEXT COLLATE "C" NOT NULL, password_hash TEXT NOT NULL, is_active BOOLEAN,
			email TEXT COLLATE "C", username_key BIGINT, email_key BIGINT) ON COMMIT DROP`,
		`CREATE TEMP TABLE repeated (username TEXT COLLATE "C" PRIMARY KEY, first_place BIGINT NOT NULL) ON COMMIT DROP`,
	},
	endStaging:       []string{`ANALYZE staged`},
	updateFromStaged: sqlite.updateFromStaged,
	assignStaged:     sqlite.assignStaged,
	assignEmail:      sqlite.assignEmail,
	sweep:            sqlite.sweep,
	exactly:          `%s = ?`,
	// The union gives the name the column's type and collation. An array is hashed by the
	// function that goes with its elements' "=", which covers citext and ICU's collations.
	comparisonKey: `SELECT hash_array_extended(ARRAY[name], 0), '' FROM (SELECT %s AS name FROM %s WHERE false UNION ALL SELECT ?) AS given`,
	cannotHold: func(err error) bool {
		const dataException = "22" // such as a byte that is not text, or an ID that is not a number
		return strings.HasPrefix(postgresCode(err), dataException)
	},
	isFull: func(err error) bool { return postgresCode(err) == "53100" },
}

func postgresCode(err error) string {
	if cause, ok := errors.AsType[*pgconn.PgError](err); ok {
		return cause.Code
	}
	return ""
}

func openPostgres(address *url.URL) (*sql.DB, error) {
	config, err := postgresConfig(address)
	if err != nil {
		return nil, err
	}
	if config.DefaultQueryExecMode != pgx.QueryExecModeCacheStatement {
		return stdlib.OpenDB(*config), nil
	}
	unprepared := *config
	unprepared.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
	return sql.OpenDB(poolerAware{stdlib.GetConnector(*config), stdlib.GetConnector(unprepared)}), nil
}

// poolerAware uses prepared statements only on a direct connection. Behind a pooler,
// a statement may be prepared on one server connection and run on another.
type poolerAware struct {
	driver.Connector
	unprepared driver.Connector
}

func (p poolerAware) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := p.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	// A pooler makes up the process ID that it announces.
	server := conn.(*stdlib.Conn).Conn().PgConn()
	result := server.ExecParams(ctx, `SELECT pg_backend_pid()`, nil, nil, nil, nil).Read()
	if len(result.Rows) == 1 && string(result.Rows[0][0]) == strconv.FormatUint(uint64(server.PID()), 10) {
		return conn, nil
	}
	_ = conn.Close() // It was only asked for that ID.
	return p.unprepared.Connect(ctx)
}
