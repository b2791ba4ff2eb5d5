package store

import (
	"cmp"
	"database/sql"
	"errors"
	"net/url"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
)

var postgres = &dialect{
	name: "postgres", goose: goose.DialectPostgres, quote: `"`,
	lock:             `SELECT 1 FROM pg_advisory_lock(x'686f7470617468'::bigint)`, // "hotpath"
	shareRows:        `FOR SHARE`,
	random:           `random()`,
	createStaged:     `CREATE TEMP TABLE staged (place BIGINT NOT NULL, line BIGINT NOT NULL, username TEXT COLLATE "C" NOT NULL, password_hash TEXT NOT NULL)`,
	indexStaged:      []string{`ANALYZE staged`},
	begin:            `BEGIN ISOLATION LEVEL READ COMMITTED`,
	updateFromStaged: sqlite.updateFromStaged,
	assignHash:       sqlite.assignHash,
	sweep:            sqlite.sweep,
	exactly:          `%s = ?`,
	cannotHold: func(err error) bool {
		const badByte, untranslatable = "22021", "22P05"
		cause, ok := errors.AsType[*pgconn.PgError](err)
		return ok && (cause.Code == badByte || cause.Code == untranslatable)
	},
}

func openPostgres(address *url.URL) (*sql.DB, error) {
	config, err := pgx.ParseConfig(address.String())
	if err != nil { // pgx's error quotes the URL, which may contain a password.
		return nil, cmp.Or(errors.Unwrap(err), errors.New("the URL's parameters are not valid libpq parameters"))
	}
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, connectTimeout)
	config.RuntimeParams["client_encoding"] = "UTF8"
	config.RuntimeParams["application_name"] = cmp.Or(config.RuntimeParams["application_name"], "hotpath")
	return stdlib.OpenDB(*config), nil
}
