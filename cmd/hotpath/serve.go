package main

import (
	"errors"
	"fmt"
	"log/slog"
	"net"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/hotpath/hotpath/internal/cpu"
	"github.com/hotpath/hotpath/internal/lanes"
	"github.com/hotpath/hotpath/internal/server"
	"github.com/hotpath/hotpath/internal/store"
	"github.com/hotpath/hotpath/password"
)

type serveOptions struct {
	address, engine string
	database        *string
	sessionTTL      time.Duration
	rehash          bool
	memoryMiB       uint32
	hashing         password.Config
	newHasher       func(password.Config) (*password.Hasher, error)
}

func serveCommand() *cobra.Command {
	var o serveOptions
	cmd := &cobra.Command{
		Use: "serve", Short: "Serve /login, /session, /logout and /healthz", Args: exactly(0),
		Example: "  hotpath serve --db users.db --rehash --method pbkdf2:sha256:600000",
		RunE:    func(cmd *cobra.Command, _ []string) error { return serve(cmd, o) },
	}
	o.database = databaseFlag(cmd)
	methodFlag(cmd, &o.hashing.Method)
	o.newHasher = prehashFlags(cmd)
	flags := cmd.Flags()
	flags.StringVar(&o.address, "addr", "127.0.0.1:8080", "`address` to listen on")
	flags.StringVar(&o.engine, "engine", "hotpath", "hotpath, or stdlib to compare with a plain port")
	flags.DurationVar(&o.sessionTTL, "session-ttl", 24*time.Hour, "how long a session lasts")
	flags.BoolVar(&o.rehash, "rehash", false, "at login, upgrade older hashes to --method")
	flags.IntVar(&o.hashing.ColumnWidth, "hash-width", 0, "write no hash of more `characters` than this (default no limit)")
	flags.IntVar(&o.hashing.MaxPending, "max-pending", 0, "answer 503 when this many logins are waiting (default 64 a core, at least 1024)")
	flags.Uint32Var(&o.memoryMiB, "memory-budget", 0, "`MiB` for all scrypt and argon2 hashes at once (default 128 a core, at least 512)")
	return cmd
}

func serve(cmd *cobra.Command, o serveOptions) (err error) {
	if o.engine != "hotpath" && o.engine != "stdlib" {
		return fmt.Errorf("unknown engine %q; use hotpath or stdlib", o.engine)
	}
	if o.sessionTTL < time.Second {
		return errors.New("--session-ttl must be at least 1s")
	}
	log := slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil))
	o.hashing.Logger, o.hashing.Stdlib, o.hashing.MemoryBudget = log, o.engine == "stdlib", int64(o.memoryMiB)<<20
	hasher, err := o.newHasher(o.hashing)
	if err != nil {
		return err
	}

	ctx, stop := untilInterrupted(cmd)
	defer stop()
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", o.address)
	if err != nil {
		return fmt.Errorf("%w; choose another address with --addr", err)
	}
	defer listener.Close() //nolint:errcheck // Serve has closed it, unless the store failed to open.
	users, err := store.Open(ctx, *o.database)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, users.Close()) }()
	if hasUsers, err := users.HasUsers(ctx); err != nil {
		return err
	} else if !hasUsers {
		sayHowToAddUsers(cmd, *o.database)
	}

	kernels := fmt.Sprintf("PBKDF2-SHA256 kernel %s, SHA-1 %s, SHA-512 %s, scrypt %s",
		cpu.PBKDF2SHA256.Chosen, cpu.PBKDF2SHA1.Chosen, cpu.PBKDF2SHA512.Chosen, cpu.Scrypt.Chosen)
	if o.hashing.Stdlib {
		kernels = "PBKDF2-SHA256 kernel stdlib, scrypt x/crypto"
	}
	defer lanes.AddSpareProc()()
	say(cmd, "listening on http://%s (engine %s, %s)", listener.Addr(), o.engine, kernels)
	service := server.Server{Store: users, Hasher: hasher, SessionTTL: o.sessionTTL, Rehash: o.rehash, Log: log, Now: time.Now}
	return service.Serve(ctx, listener)
}

func sayHowToAddUsers(cmd *cobra.Command, database string) {
	flag := ""
	if database != defaultDatabase {
		flag = " --db '" + strings.ReplaceAll(database, "'", `'\''`) + "'"
	}
	say(cmd, `%s has no users yet. Add some; the service sees them at once:
    hotpath users add NAME%s
    hotpath users import FILE%[2]s`, database, flag)
}
