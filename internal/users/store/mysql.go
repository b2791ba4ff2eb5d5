package store

import (
	"cmp"
	"database/sql"
	"errors"
	"net"
	"net/url"
	"slices"
	"strings"

	driver "github.com/go-sql-driver/mysql"
	"github.com/pressly/goose/v3"
)

var mysql = &dialect{
	name: "mysql", goose: goose.DialectMySQL, quote: "`",
	lock:      `SELECT GET_LOCK(LEFT(CONCAT('hotpath ', DATABASE()), 64), 3600)`,
	shareRows: `LOCK IN SHARE MODE`,
	random:    `RAND()`,
	createStaged: `CREATE TEMPORARY TABLE staged (place BIGINT PRIMARY KEY, line BIGINT NOT NULL,
		username VARBINARY(1020) NOT NULL, password_hash VARBINARY(16000) NOT NULL) ENGINE = InnoDB`,
	indexStaged:      []string{`CREATE INDEX staged_by_name ON staged (username)`},
	begin:            `BEGIN`,
	updateFromStaged: `UPDATE staged STRAIGHT_JOIN hotpath_users AS u SET %s WHERE %s`,
	assignHash:       `u.password_hash = staged.password_hash`,
	sweep:            `DELETE FROM hotpath_sessions WHERE expires_at <= ? ORDER BY expires_at, token_hash LIMIT ?`,
	exactly:          `CAST(%s AS BINARY) = ?`,
	cannotHold: func(err error) bool {
		const mixOfCollations, impossibleConversion = 1267, 3988
		cause, ok := errors.AsType[*driver.MySQLError](err)
		return ok && slices.Contains([]uint16{mixOfCollations, impossibleConversion}, cause.Number)
	},
}

func openMySQL(address *url.URL) (*sql.DB, error) {
	parameters := address.Query()
	network, host := "tcp", net.JoinHostPort(cmp.Or(address.Hostname(), "localhost"), cmp.Or(address.Port(), "3306"))
	if socket := parameters.Get("unix_socket"); socket != "" {
		network, host = "unix", socket
	}
	// The connection is always utf8mb4, whatever SQLAlchemy was told.
	parameters.Del("unix_socket")
	parameters.Del("charset")
	// Without a strict mode, MySQL silently truncates a value that is too long for its column.
	parameters.Set("sql_mode", "'STRICT_ALL_TABLES'")
	config, err := driver.ParseDSN(network + "(" + host + ")/?" + parameters.Encode())
	if err != nil {
		return nil, err
	}
	if config.DBName = strings.TrimPrefix(address.Path, "/"); config.DBName == "" {
		return nil, errors.New("the URL has no database name")
	}
	config.User = address.User.Username()
	config.Passwd, _ = address.User.Password()
	config.Timeout, config.Logger = cmp.Or(config.Timeout, connectTimeout), new(driver.NopLogger)
	connector, err := driver.NewConnector(config)
	if err != nil {
		return nil, err
	}
	return sql.OpenDB(connector), nil
}
