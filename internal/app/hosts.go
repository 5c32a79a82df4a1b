package app

import (
	"outrigger/internal/host"
	"outrigger/internal/host/claude"
	"outrigger/internal/host/codex"
	"outrigger/internal/host/dsh"
	"outrigger/internal/host/magpie"
	"outrigger/internal/host/opencode"
)

// Hosts lists every host.
func Hosts() []host.Host {
	return []host.Host{
		claude.Host(),
		codex.Host(),
		dsh.Host(),
		opencode.Host(),
		magpie.Host(),
	}
}
