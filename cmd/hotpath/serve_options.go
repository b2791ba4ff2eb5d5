package main

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net/netip"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/hotpath/hotpath/internal/crypto/lanes"
	"github.com/hotpath/hotpath/internal/service/middleware"
	"github.com/hotpath/hotpath/internal/service/server"
	"github.com/hotpath/hotpath/internal/service/settings"
	"github.com/hotpath/hotpath/password"
)

var serveSettings = settings.Keys{ //nolint:gosec // They are names, not secrets.
	"db": "db", "db-timeout": "db-timeout", "session.ttl": "session-ttl",

	"server.addr": "addr", "server.admin-addr": "admin-addr", "server.mode": "mode", "server.middlewares": "middlewares",
	"server.cors-origins": "cors-origins", "server.trusted-proxies": "trusted-proxies", "server.read-timeout": "read-timeout",
	"server.shutdown-delay": "shutdown-delay", "server.shutdown-timeout": "shutdown-timeout",
	"tls.cert": "tls-cert", "tls.key": "tls-key",
	"log.level": "log-level", "log.output-paths": "log-file",
	"feature.profiling": "profiling",

	"users.db": "users-db", "users.table": "users-table",
	"users.username-column": "username-column", "users.hash-column": "hash-column", "users.active-column": "active-column",

	"hash.engine": "engine", "hash.rehash": "rehash", "hash.method": "method", "hash.width": "hash-width",
	"hash.max-pending": "max-pending", "hash.memory-budget": "memory-budget",
	"hash.flask-bcrypt-long-passwords": "flask-bcrypt-long-passwords", "hash.flask-security": "flask-security",
	"hash.flask-security-normalise": "flask-security-normalise", "hash.flask-security-single-hash": "flask-security-single-hash",

	"throttle.account": "throttle-account", "throttle.address": "throttle-address", "throttle.window": "throttle-window",
}

var modeLevels = map[string]string{"release": "info", "debug": "debug", "test": "warn"}

type serveOptions struct {
	existingTable
	service   server.Config
	listening server.Listening
	hashing   password.Config
	newHasher func(password.Config) (*password.Hasher, error)

	database                                               *string
	config, address, adminAddress, engine, mode, cert, key string
	levelName                                              string
	logLevel                                               slog.Level
	logPaths, proxies                                      []string
	hashWidth                                              int
	memoryMiB                                              uint32
}

func (o *serveOptions) addFlags(cmd *cobra.Command) {
	flags, s, l := cmd.Flags(), &o.service, &o.listening
	flags.SortFlags = false
	flags.StringVar(&o.config, "config", "", "YAML `file` of settings; flags beat the environment, which beats the file")
	flags.StringVar(&o.address, "addr", "127.0.0.1:8080", "`address` to listen on")
	flags.StringVar(&o.adminAddress, "admin-addr", "", "private `address` for /metrics and /debug/pprof (default none)")
	flags.BoolVar(&s.Profiling, "profiling", true, "serve pprof on --admin-addr")
	flags.StringVar(&o.cert, "tls-cert", "", "PEM `file` of the certificate chain, to serve HTTPS")
	flags.StringVar(&o.key, "tls-key", "", "PEM `file` of its private key")

	o.database = databaseFlag(cmd)
	flags.DurationVar(&s.StoreTimeout, "db-timeout", 5*time.Second, "answer 503 when the database takes longer than this")
	flags.DurationVar(&s.SessionTTL, "session-ttl", 24*time.Hour, "how long a session lasts")
	o.existingTable.addFlags(cmd)
	flags.StringVar(&o.spec.NameColumn, "username-column", "", "its `column` that users log in with (default username)")
	flags.StringVar(&o.spec.HashColumn, "hash-column", "", "its `column` of password hashes (default password_hash)")

	flags.BoolVar(&s.Rehash, "rehash", false, "at login, upgrade older hashes to --method")
	methodFlag(cmd, &o.hashing.Method)
	flags.IntVar(&o.hashWidth, "hash-width", 0, "write no hash of more `characters` than this (default the column's width)")
	o.newHasher = prehashFlags(cmd)
	flags.StringVar(&o.engine, "engine", "hotpath", "hotpath, or stdlib to compare with a plain port")
	flags.IntVar(&s.MaxPending, "max-pending", 0, "answer 503 when this many logins are in progress (default 64 a core, at least 1024)")
	flags.Uint32Var(&o.memoryMiB, "memory-budget", 0, "`MiB` for all scrypt and argon2 hashes at once (default 128 a core, at least 512)")

	flags.IntVar(&s.Throttle.Account, "throttle-account", 20, "failed logins allowed for a name in each window; 0 for any number")
	flags.IntVar(&s.Throttle.Address, "throttle-address", 100, "failed logins allowed from an address in each window; 0 for any number")
	flags.DurationVar(&s.Throttle.Window, "throttle-window", 10*time.Minute, "the time over which failed logins are forgiven")
	flags.StringSliceVar(&o.proxies, "trusted-proxies", nil, "addresses or `networks` whose X-Forwarded-For is believed")
	flags.DurationVar(&l.ReadTimeout, "read-timeout", 10*time.Second, "how long a client has to send a request")
	flags.DurationVar(&l.DrainDelay, "shutdown-delay", 0, "on SIGTERM, fail /readyz for this long before closing the listener")
	flags.DurationVar(&l.DrainTimeout, "shutdown-timeout", 15*time.Second, "how long requests in progress then have")

	flags.StringSliceVar(&s.Middlewares, "middlewares", middleware.Default, "`names`, outermost first, from "+strings.Join(middleware.Names, ", ")+"; or none")
	flags.StringSliceVar(&s.Origins, "cors-origins", []string{"*"}, "`origins` that the cors middleware allows")
	flags.StringVar(&o.mode, "mode", "release", "release or test, which log JSON, or debug, which logs text")
	flags.StringVar(&o.levelName, "log-level", "", "debug, info, warn or error (default info; debug or warn in those modes)")
	flags.StringSliceVar(&o.logPaths, "log-file", []string{"stderr"}, "`files` to append the log to, or stdout or stderr")
	serveSettings.Alias(flags)
}

// resolve gathers the settings, and checks all that can be checked without opening anything.
func (o *serveOptions) resolve(cmd *cobra.Command) (err error) {
	if err := serveSettings.Apply(cmd.Flags(), cmp.Or(o.config, os.Getenv(settings.Variable("config")))); err != nil {
		return err
	}
	s, l := &o.service, &o.listening
	for _, list := range []*[]string{&s.Middlewares, &s.Origins, &o.proxies, &o.logPaths} {
		*list = trimmed(*list)
	}
	switch {
	case o.engine != "hotpath" && o.engine != "stdlib":
		return fmt.Errorf("unknown engine %q; use hotpath or stdlib", o.engine)
	case modeLevels[o.mode] == "":
		return fmt.Errorf("unknown mode %q; use release, debug or test", o.mode)
	case o.logLevel.UnmarshalText([]byte(cmp.Or(o.levelName, modeLevels[o.mode]))) != nil:
		return fmt.Errorf("unknown log level %q; use debug, info, warn or error", o.levelName)
	case s.SessionTTL < time.Second:
		return errors.New("--session-ttl must be at least 1s")
	case min(s.StoreTimeout, s.Throttle.Window, l.ReadTimeout) <= 0:
		return errors.New("--db-timeout, --throttle-window and --read-timeout must be above 0")
	case min(s.MaxPending, s.Throttle.Account, s.Throttle.Address, o.hashWidth) < 0 || min(l.DrainDelay, l.DrainTimeout) < 0:
		return errors.New("a limit or a time is negative")
	case o.address == "":
		return errors.New("--addr is empty; write :8080 to listen on every interface")
	case len(s.Origins) == 0:
		return errors.New("--cors-origins is empty; leave out the cors middleware instead")
	case (o.cert == "") != (o.key == ""):
		return errors.New("--tls-cert and --tls-key go together")
	case !o.named() && o.spec.NameColumn+o.spec.HashColumn != "":
		return errors.New("--username-column and --hash-column need --users-table or --users-db")
	}
	if err := middleware.Check(s.Middlewares); err != nil {
		return err
	}
	if s.TrustedProxies, err = parseNetworks(o.proxies); err != nil {
		return err
	}
	if o.cert != "" {
		certificate, err := tls.LoadX509KeyPair(o.cert, o.key)
		if err != nil {
			return fmt.Errorf("--tls-cert and --tls-key: %w", err)
		}
		l.TLS = &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12}
	}
	s.Now, s.MaxPending = time.Now, cmp.Or(s.MaxPending, lanes.DefaultMaxPending())
	o.hashing.MaxPending, o.hashing.Stdlib, o.hashing.MemoryBudget = s.MaxPending, o.engine == "stdlib", int64(o.memoryMiB)<<20
	if o.hashing.Stdlib {
		s.MaxPending = 0
	}
	s.Hasher, err = o.newHasher(o.hashing)
	return err
}

func trimmed(list []string) (items []string) {
	for _, item := range list {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

func parseNetworks(list []string) (networks []netip.Prefix, err error) {
	for _, text := range list {
		network, err := netip.ParsePrefix(text)
		if address, notAddress := netip.ParseAddr(text); notAddress == nil {
			network, err = address.Unmap().Prefix(address.Unmap().BitLen())
		}
		if err != nil {
			return nil, fmt.Errorf("--trusted-proxies: %q is not an address or a network such as 10.0.0.0/8", text)
		}
		networks = append(networks, network)
	}
	return networks, nil
}
