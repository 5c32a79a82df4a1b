package cli

import "github.com/spf13/cobra"

func (p *program) teamCommands() []*cobra.Command { return nil }
