// Outrigger finds a coding agent a model, and keeps its turn alive when a
// provider fails.
package main

import (
	"os"

	"outrigger/internal/front/cli"
)

// version is a semantic version. A release sets it with -ldflags "-X main.version=…".
var version = "0.1.0"

func main() { os.Exit(cli.Main(version)) }
