package update

import (
	"context"
	"fmt"
	"os"
	"time"

	"outrigger/internal/base/config"
	"outrigger/internal/base/process"
	"outrigger/internal/base/trust"
)

// For returns the updater of the program that is running.
func For(home, version string, settings *config.Settings, offline bool) Updater {
	program, _ := os.Executable() // without it, installing says that its folder cannot be written
	return Updater{Home: home, Program: trust.Resolve(program), Version: version, Source: settings.Update.Source, Offline: offline, Dsh: installedDsh}
}

func installedDsh(ctx context.Context) (string, error) {
	if _, err := process.Find(os.Environ(), "dsh"); err != nil {
		return "", nil //nolint:nilerr // none is installed
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	out, err := process.Command(ctx, os.Environ(), "dsh", "--version").Output()
	if err != nil {
		return "", fmt.Errorf("`dsh --version` failed, so it is not known which releases support it: %w", err)
	}
	return string(out), nil
}
