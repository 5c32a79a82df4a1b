package cli

import "github.com/spf13/cobra"

func (p *program) checkpointCommands() []*cobra.Command { return nil }
