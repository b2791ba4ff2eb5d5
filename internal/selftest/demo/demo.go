// Package demo measures the login service on each of its engines, in turn.
package demo

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/hotpath/hotpath/internal/measure/result"
	"github.com/hotpath/hotpath/internal/users/importer"
	"github.com/hotpath/hotpath/internal/users/store"
)

// Limits on a demo.
const (
	MaxRounds      = 100
	MaxConnections = 1000 // below the queue's limit, so that no login is refused
	MinTurn        = time.Second
	MaxTurn        = time.Minute
)

// Options describe a demo.
type Options struct {
	// Import fills the empty database.
	Import func(*store.Store) (importer.Result, error)
	// Password gives an imported user's password. If it is nil, the logins are
	// those of stand-ins, whose hashes cost the same.
	Password func(name string) string
	Rounds   int
	// Turn is how long many clients log in. One alone gets half of it.
	Turn time.Duration
	// Connections is how many that is. At 0 it suits the machine and the hash.
	Connections int
	// Say reports progress.
	Say func(format string, arguments ...any)
}

// Check returns what is wrong with the numbers.
func (o Options) Check() error {
	switch {
	case o.Rounds < 1 || o.Rounds > MaxRounds:
		return fmt.Errorf("the rounds must be from 1 to %d", MaxRounds)
	case o.Turn < MinTurn || o.Turn > MaxTurn || o.Turn%time.Second != 0:
		return fmt.Errorf("the duration must be whole seconds, from %.0f to %.0f", MinTurn.Seconds(), MaxTurn.Seconds())
	case o.Connections != 0 && (o.Connections < 2 || o.Connections > MaxConnections):
		return fmt.Errorf("the connections must be from 2 to %d", MaxConnections)
	}
	return nil
}

// Run leaves no process and no file behind, whatever it returns.
func Run(ctx context.Context, o Options) (_ *result.Demo, err error) {
	started := time.Now()
	folder, err := os.MkdirTemp("", "hotpath-demo-")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(folder)) }()
	database := filepath.Join(folder, "users.db")

	d := &result.Demo{Started: started.UTC(), Rounds: o.Rounds, TurnSeconds: o.Turn.Seconds()}
	accounts, err := o.prepareUsers(ctx, database, d)
	if err != nil {
		return nil, err
	}
	var services [len(engines)]*service
	for i, engine := range engines {
		if services[i], err = startService(ctx, engine, database); err != nil {
			return nil, err
		}
		defer services[i].Stop()
		o.Say("the %s engine is serving on %s", engine, services[i].URLs[0])
	}
	m := measurer{Options: o, services: services, demo: d, turns: len(accounts) * 2 * len(engines) * o.Rounds}
	for _, account := range accounts {
		login, err := m.compare(ctx, account)
		if err != nil {
			return nil, err
		}
		d.Logins = append(d.Logins, login)
	}
	d.Seconds = time.Since(started).Seconds()
	return d, nil
}
