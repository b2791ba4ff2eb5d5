package main

import "github.com/spf13/cobra"

func usersCommand() *cobra.Command {
	return group("users", "Audit, import, add and export users", usersAuditCommand(), usersImportCommand(), usersAddCommand(), usersExportCommand())
}
