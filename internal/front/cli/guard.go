package cli

import "github.com/spf13/cobra"

func (p *program) guardCommands() []*cobra.Command { return nil }
