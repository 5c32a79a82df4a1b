package cli

import "github.com/spf13/cobra"

func (p *program) mediaCommands() []*cobra.Command { return nil }
