// Package prose words things for a reader.
package prose

import (
	"fmt"
	"strings"
)

// Count returns a number with its noun, whose plural must be regular: "1 file", "2 files".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// Clip returns a text, or if it is longer than so many bytes, its start and an ellipsis.
func Clip(text string, most int) string {
	if len(text) <= most {
		return text
	}
	return strings.ToValidUTF8(text[:most], "") + "…"
}
