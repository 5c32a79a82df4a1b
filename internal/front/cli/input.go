package cli

import (
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// idOf reads an id or a name as people paste it.
func idOf(arg string) string { return strings.ToLower(strings.TrimSpace(arg)) }

// reading opens a file, or for - standard input.
func (p *program) reading(file string, read func(io.Reader) error) error {
	if file == "-" {
		return read(p.stdin)
	}
	f, err := os.Open(file)
	if err != nil {
		return err
	}
	defer f.Close() //nolint:errcheck // nothing was written
	return read(f)
}

// readText returns what [program.reading] opens, however it was saved.
func (p *program) readText(file string, most int64) (text string, err error) {
	err = p.reading(file, func(from io.Reader) error {
		data, err := io.ReadAll(io.LimitReader(transform.NewReader(from, unicode.BOMOverride(transform.Nop)), most+1))
		if int64(len(data)) > most {
			return fmt.Errorf("the text is longer than %d MiB", most>>20)
		}
		text = strings.ReplaceAll(string(data), "\r\n", "\n")
		return err
	})
	return text, err
}

// words joins some arguments, of which a lone - stands for standard input.
func (p *program) words(args []string, most int64) (string, error) {
	if text := strings.Join(args, " "); text != "-" {
		return text, nil
	}
	return p.readText("-", most)
}
