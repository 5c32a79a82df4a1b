package cli

import "github.com/spf13/cobra"

func (p *program) rootCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "outrigger",
		Short: "Find a coding agent a model, and keep its turn alive when a provider fails",
	}
}
