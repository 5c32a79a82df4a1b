package cli

import "github.com/spf13/cobra"

func (p *program) graphCommands() []*cobra.Command { return nil }
