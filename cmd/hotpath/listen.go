package main

import (
	"context"
	"fmt"
	"net"

	"github.com/spf13/cobra"

	"github.com/hotpath/hotpath/internal/subprocess"
)

func listen(ctx context.Context, address, flag string) (net.Listener, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w; choose another address with %s", err, flag)
	}
	return listener, nil
}

// childFlag lets [subprocess.Start] run a server.
func childFlag(cmd *cobra.Command) {
	cmd.Flags().Bool(subprocess.Flag, false, "end when stdin does, so as not to outlive the command that started this one")
	_ = cmd.Flags().MarkHidden(subprocess.Flag)
}

// untilStopped is untilInterrupted for a server, which as a child ends with its parent.
func untilStopped(cmd *cobra.Command) (context.Context, context.CancelFunc) {
	ctx, stop := untilInterrupted(cmd)
	if isChild, _ := cmd.Flags().GetBool(subprocess.Flag); isChild {
		subprocess.FollowParent(cmd.InOrStdin(), stop)
	}
	return ctx, stop
}
