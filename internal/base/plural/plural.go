// Package plural words a count in English.
package plural

import "fmt"

// Of returns a number with its noun, whose plural must be regular: "1 file", "2 files".
func Of(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}
