package process

import (
	"regexp"
	"sync"
)

var controls = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\x1b\[[0-9;?]*[ -/]*[@-~]|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)|[^\x08]\x08`)
})

// Plain returns a program's output without what it says to a terminal: colours, titles, links and overstriking.
func Plain(output string) string { return controls().ReplaceAllString(output, "") }
