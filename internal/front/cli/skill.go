package cli

import "github.com/spf13/cobra"

func (p *program) skillCommands() []*cobra.Command { return nil }
