package aside

import (
	"outrigger/internal/base/syntax"
	"outrigger/internal/workspace/files"
)

// Redacted is a source whose files have no secrets. Redacting a tool's answer instead would
// be too late: a search can test for a secret, and a part of one does not look like one.
type Redacted struct {
	files.Source
	Redact func(string) string
}

// Read implements [files.Source].
func (r Redacted) Read(path string) ([]byte, error) {
	content, err := r.Source.Read(path)
	return []byte(r.Redact(string(syntax.Text(content)))), err
}
