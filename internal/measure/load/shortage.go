package load

import (
	"errors"
	"fmt"
	"slices"
)

const morePorts = "widen the range of local ports (on Linux, sysctl net.ipv4.ip_local_port_range) or use --shard"

// shortage says what this process lacks for a level, and how to mend that.
func (t *Target) shortage(connections, threads int) string {
	const spareFiles = 8 // for the readings of /proc, and the results
	limit, open := files()
	if need := connections + 2*threads + open + spareFiles; need > limit {
		return fmt.Sprintf("the client needs %d file descriptors and may have %d; raise `ulimit -n` or use --shard", need, limit)
	}
	if !spreads(t.route.addresses[t.route.first()]) && connections > ephemeralPorts() {
		return fmt.Sprintf("the client needs %d ports and has %d; %s", connections, ephemeralPorts(), morePorts)
	}
	return ""
}

// adviceFor is shortage for an error in connecting, or "" if the client is not at fault.
func adviceFor(err error, familyWorks bool) string {
	among := func(causes []error) bool {
		return slices.ContainsFunc(causes, func(cause error) bool { return errors.Is(err, cause) })
	}
	switch {
	case among(outOfFiles):
		return "the client ran out of file descriptors; raise `ulimit -n` or use --shard"
	case among(outOfPorts) && familyWorks:
		return "the client ran out of ports; " + morePorts
	case among(outOfMemory):
		return "the client's kernel ran out of memory for sockets; use fewer connections or --shard"
	}
	return ""
}
