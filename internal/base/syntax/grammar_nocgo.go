//go:build !cgo

package syntax

import "fmt"

// HasGrammars reports whether this build reads any language but Go.
const HasGrammars = false

func loadGrammar(language string) (*grammar, error) {
	return nil, fmt.Errorf("this Outrigger was built without cgo, so it cannot parse %s", language)
}
