package cli

import "github.com/spf13/cobra"

func (p *program) mcpServerCommands() []*cobra.Command { return nil }
