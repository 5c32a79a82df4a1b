package cli

import "github.com/spf13/cobra"

func (p *program) councilCommands() []*cobra.Command { return nil }
