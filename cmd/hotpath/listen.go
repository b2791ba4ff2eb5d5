package main

import (
	"context"
	"fmt"
	"net"

	"github.com/spf13/cobra"

	"github.com/hotpath/hotpath/internal/child"
)

func listen(ctx context.Context, address, flag string) (net.Listener, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w; choose another address with %s", err, flag)
	}
	return listener, nil
}

// childFlag lets [child.Start] run a server.
func childFlag(cmd *cobra.Command) {
	cmd.Flags().Bool(child.Flag, false, "end when stdin does, so as not to outlive the command that started this one")
	_ = cmd.Flags().MarkHidden(child.Flag)
}

// untilStopped is untilInterrupted for a server, which as a child ends with its parent.
func untilStopped(cmd *cobra.Command) (context.Context, context.CancelFunc) {
	ctx, stop := untilInterrupted(cmd)
	if isChild, _ := cmd.Flags().GetBool(child.Flag); isChild {
		child.FollowParent(cmd.InOrStdin(), stop)
	}
	return ctx, stop
}
