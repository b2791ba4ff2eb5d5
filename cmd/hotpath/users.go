package main

import "github.com/spf13/cobra"

func usersCommand() *cobra.Command {
	return group("users", "Import, add and export users", usersImportCommand(), usersAddCommand(), usersExportCommand())
}
