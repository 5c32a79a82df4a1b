package server

import (
	"errors"

	"golang.org/x/sys/windows"
)

// Windows refuses access to a port that is reserved, or held exclusively.
func addressInUse(err error) bool {
	return errors.Is(err, windows.WSAEADDRINUSE) || errors.Is(err, windows.WSAEACCES)
}
