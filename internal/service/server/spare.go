package server

import (
	"context"
	"time"

	"github.com/hotpath/hotpath/internal/crypto/lanes"
)

const spareProcLinger = 5 * time.Second

// keepSpareProc holds a spare P while there are logins, so that other requests
// do not wait behind their hashing. Without logins it would only cost: its
// thread is woken for nothing, at a tenth of a bare request's time.
func (s *Server) keepSpareProc(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-s.loginBegan:
		}
		undo := lanes.AddSpareProc()
		for busy := true; busy && ctx.Err() == nil; {
			select {
			case <-ctx.Done():
			case <-time.After(spareProcLinger):
			}
			select {
			case <-s.loginBegan:
			default:
				busy = s.pending.Load() > 0
			}
		}
		undo()
	}
}

func (s *Server) noteLogin() {
	select {
	case s.loginBegan <- struct{}{}:
	default:
	}
}
