package store

import (
	"fmt"
	"net/url"
	"regexp"
	"strings"
)

// connectionString matches the connection strings of libpq and of Go's MySQL driver.
// Without this check, one would become the name of a new file, including its password.
var connectionString = regexp.MustCompile(`(?i)(^|[\s;])(host|dbname|user|password)=|@(tcp|unix)\(`)

// IsURL reports whether a database's address is not a file's path. A URL may hold a password.
func IsURL(address string) bool { return strings.Contains(address, "://") }

// Label returns a database's address without its secrets.
func Label(address string) string {
	if !IsURL(address) && connectionString.MatchString(address) {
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

// inDatabase adds the database's label to an error, and puts the message on one line.
func inDatabase(address string, err error) error {
	return fmt.Errorf("database %s: %w", Label(address), oneLine{err})
}

type oneLine struct{ error }

func (e oneLine) Error() string { return strings.Join(strings.Fields(e.error.Error()), " ") }
func (e oneLine) Unwrap() error { return e.error }
