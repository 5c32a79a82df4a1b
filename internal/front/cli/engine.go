package cli

import "github.com/spf13/cobra"

func (p *program) engineCommands() []*cobra.Command { return nil }
