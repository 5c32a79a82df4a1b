package wire

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"

	"outrigger/internal/base/llm"
	"outrigger/internal/base/rawjson"
)

// MaxBody is the most bytes that a request, or a reply sent whole, may hold.
const MaxBody = 64 << 20

var readers = sync.Pool{New: func() any { return bufio.NewReaderSize(nil, 8<<10) }}

// Read feeds a provider's reply to d and returns its Finish event, which holds
// the usage so far even on failure. Providers mislabel their replies, so the
// first byte, not the content type, tells a stream from a whole reply.
func Read(body io.Reader, d Decoder) (llm.Event, error) {
	in := readers.Get().(*bufio.Reader)
	in.Reset(body)
	defer func() {
		in.Reset(nil)
		readers.Put(in)
	}()

	first, err := skipBlanks(in)
	switch {
	case errors.Is(err, io.EOF):
		err = ErrEmpty
	case err != nil:
	case first == '{' || first == '[':
		err = readWhole(in, d)
	case first == '<':
		err = fmt.Errorf("%w: it is a web page, so check the provider's base_url", ErrMalformed)
	default:
		err = readStream(in, d)
	}
	finish, complete := d.Ending()
	if err == nil && !complete {
		err = ErrTruncated
	}
	return finish, err
}

func skipBlanks(in *bufio.Reader) (first rune, err error) {
	for {
		if first, _, err = in.ReadRune(); err != nil {
			return 0, err
		}
		if !strings.ContainsRune(" \t\r\n"+byteOrderMark, first) {
			return first, in.UnreadRune()
		}
	}
}

func readWhole(in *bufio.Reader, d Decoder) error {
	var body strings.Builder
	if _, err := in.WriteTo(&limitedWriter{&body}); err != nil {
		return err
	}
	doc, err := parse(body.String())
	if err != nil {
		return err
	}
	defer doc.Release()
	if root := doc.Root(); root.IsArray() { // Gemini wraps its errors so
		return d.Whole(root.First())
	}
	return d.Whole(doc.Root())
}

type limitedWriter struct{ to *strings.Builder }

func (w *limitedWriter) Write(p []byte) (int, error) {
	if w.to.Len()+len(p) > MaxBody {
		return 0, fmt.Errorf("%w: it is larger than %d MiB", ErrMalformed, MaxBody>>20)
	}
	return w.to.Write(p)
}

func readStream(in *bufio.Reader, d Decoder) error {
	events := eventReader{in: in}
	for {
		name, data, err := events.next()
		if err != nil {
			// What follows the finish is only usage, so losing it damages nothing.
			if _, complete := d.Ending(); complete || errors.Is(err, io.EOF) {
				return nil
			}
			return err
		}
		if string(data) == "[DONE]" {
			return nil
		}
		doc, err := parse(string(data))
		switch {
		case err != nil && name == "error":
			return &Refusal{Body: string(data)}
		case err != nil && name == "ping":
			continue
		case err != nil:
			return err
		}
		last, err := d.Event(name, doc.Root())
		doc.Release()
		if last || err != nil {
			return err
		}
	}
}

func parse(data string) (*rawjson.Document, error) {
	doc, err := rawjson.Parse(data)
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return nil, ErrTruncated
	case err != nil:
		return nil, fmt.Errorf("%w: %w", ErrMalformed, err)
	}
	return doc, nil
}
