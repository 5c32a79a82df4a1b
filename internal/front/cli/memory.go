package cli

import "github.com/spf13/cobra"

func (p *program) memoryCommands() []*cobra.Command { return nil }
