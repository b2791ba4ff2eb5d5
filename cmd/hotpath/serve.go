package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hotpath/hotpath/internal/crypto/cpu"
	"github.com/hotpath/hotpath/internal/service/logging"
	"github.com/hotpath/hotpath/internal/service/server"
	"github.com/hotpath/hotpath/internal/users/store"
)

func serveCommand() *cobra.Command {
	o := new(serveOptions)
	cmd := &cobra.Command{
		Use: "serve", Short: "Serve /login, /session, /logout, /healthz and /readyz", Args: exactly(0),
		Example: "  hotpath serve --db users.db --rehash --method pbkdf2:sha256:600000\n" +
			"  HOTPATH_DB=postgres://app@127.0.0.1/app hotpath serve --users-table user --admin-addr 127.0.0.1:9090",
		RunE: func(cmd *cobra.Command, _ []string) error { return o.serve(cmd) },
	}
	o.addFlags(cmd)
	childFlag(cmd)
	return cmd
}

func (o *serveOptions) serve(cmd *cobra.Command) (err error) {
	if err := o.resolve(cmd); err != nil {
		return err
	}
	// Closing is in reverse, so the log is last.
	var opened []interface{ Close() error }
	defer func() {
		for _, resource := range slices.Backward(opened) {
			if closing := resource.Close(); !errors.Is(closing, net.ErrClosed) {
				err = errors.Join(err, closing)
			}
		}
	}()
	log, err := logging.Open(o.logPaths, cmd.OutOrStdout(), cmd.ErrOrStderr(), o.logLevel, o.mode != "debug")
	if err != nil {
		return fmt.Errorf("--log-file: %w", err)
	}
	opened, o.service.Log = append(opened, log), log.Logger

	ctx, stop := untilStopped(cmd)
	defer stop()
	if o.listening.Public, err = listen(ctx, o.address, "--addr"); err != nil {
		return err
	}
	opened = append(opened, o.listening.Public)
	if o.adminAddress != "" {
		if o.listening.Admin, err = listen(ctx, o.adminAddress, "--admin-addr"); err != nil {
			return err
		}
		opened = append(opened, o.listening.Admin)
	}

	table, err := o.openTable(ctx, *o.database, o.service.Rehash)
	if err != nil {
		return err
	} else if table != nil {
		opened = append(opened, table)
	}
	if err := o.fitRehashes(ctx, table, log.Logger); err != nil {
		return err
	}
	if o.service.Store, err = store.Open(ctx, *o.database); err != nil {
		return err
	}
	opened = append(opened, o.service.Store)
	if table != nil {
		err = o.service.Store.UseTable(ctx, table)
	} else {
		err = sayIfEmpty(ctx, cmd, o.service.Store, *o.database)
	}
	if err != nil {
		return err
	}

	service := server.New(o.service)
	o.announce(cmd)
	return service.Serve(ctx, o.listening)
}

// fitRehashes turns rehashing off if new hashes would not fit their column.
func (o *serveOptions) fitRehashes(ctx context.Context, table *store.Table, log *slog.Logger) (err error) {
	if !o.service.Rehash {
		return nil
	}
	width := o.hashWidth
	if table != nil {
		column, err := table.Width(ctx)
		if err != nil {
			return err
		}
		width = cmp.Or(min(width, column), max(width, column))
	}
	sample, err := o.service.Hasher.Hash(ctx, "")
	if width > 0 && len(sample) > width {
		o.service.Rehash = false
		log.Warn("hashes are not being upgraded", "cause", fmt.Sprintf("a new hash has %d characters and the column holds %d; widen it, or choose a shorter --method", len(sample), width))
	}
	return err
}

func (o *serveOptions) announce(cmd *cobra.Command) {
	kernels := fmt.Sprintf("PBKDF2-SHA256 kernel %s, SHA-1 %s, SHA-512 %s, scrypt %s",
		cpu.PBKDF2SHA256.Chosen, cpu.PBKDF2SHA1.Chosen, cpu.PBKDF2SHA512.Chosen, cpu.Scrypt.Chosen)
	if o.engine == "stdlib" {
		kernels = "PBKDF2-SHA256 kernel stdlib, scrypt x/crypto"
	}
	scheme := "http"
	if o.listening.TLS != nil {
		scheme = "https"
	}
	line := fmt.Sprintf("listening on %s://%s (engine %s, %s)", scheme, o.listening.Public.Addr(), o.engine, kernels)
	if o.listening.Admin != nil {
		line += fmt.Sprintf("; admin on http://%s", o.listening.Admin.Addr())
	}
	say(cmd, "%s", line)
	o.service.Log.Debug("settings", "database", store.Label(*o.database), "users_table", o.spec.Name, "middlewares", strings.Join(o.service.Middlewares, ","),
		"rehash", o.service.Rehash, "max_pending", o.service.MaxPending)
}

func sayIfEmpty(ctx context.Context, cmd *cobra.Command, users *store.Store, database string) error {
	if hasUsers, err := users.HasUsers(ctx); hasUsers || err != nil {
		return err
	}
	flag := ""
	if store.IsURL(database) {
		flag = " --db URL"
	} else if database != defaultDatabase {
		flag = " --db '" + strings.ReplaceAll(database, "'", `'\''`) + "'"
	}
	say(cmd, `%s has no users yet. Add some; the service sees them at once:
    hotpath users add NAME%s
    hotpath users import FILE%[2]s`, store.Label(database), flag)
	return nil
}
