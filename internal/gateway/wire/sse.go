package wire

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"outrigger/internal/base/rawjson"
)

// MaxEvent is the most bytes that one event of a provider's stream may hold.
const MaxEvent = 16 << 20

const byteOrderMark = "\uFEFF"

var errEventTooLarge = fmt.Errorf("%w: one event is larger than %d MiB", ErrMalformed, MaxEvent>>20)

// An eventReader reads server-sent events.
type eventReader struct {
	in   *bufio.Reader
	long []byte // a line that outgrew the reader's buffer
	name string
	data []byte
}

// next returns the next event that has data, which is valid until the next call.
// Comments are skipped, also when a relay has wrapped them as data.
func (r *eventReader) next() (name string, data []byte, err error) {
	r.name, r.data = "", r.data[:0]
	for {
		line, err := r.line()
		if err != nil && !errors.Is(err, io.EOF) {
			return "", nil, err
		}
		field, value, _ := bytes.Cut(line, []byte(":"))
		switch string(field) {
		case "event":
			r.name = string(bytes.TrimSpace(value))
		case "data":
			if value = bytes.TrimSpace(value); len(value) > 0 && value[0] != ':' {
				r.data = append(append(r.data, value...), '\n')
			}
		}
		switch {
		case len(r.data) > MaxEvent:
			return "", nil, errEventTooLarge
		case len(r.data) > 0 && (len(line) == 0 || err != nil):
			return r.name, r.data[:len(r.data)-1], nil
		case err != nil:
			return "", nil, err
		case len(line) == 0:
			r.name = ""
		}
	}
}

func (r *eventReader) line() ([]byte, error) {
	line, err := r.in.ReadSlice('\n')
	if errors.Is(err, bufio.ErrBufferFull) {
		r.long = append(r.long[:0], line...)
		for errors.Is(err, bufio.ErrBufferFull) {
			if len(r.long) > MaxEvent {
				return nil, errEventTooLarge
			}
			line, err = r.in.ReadSlice('\n')
			r.long = append(r.long, line...)
		}
		line = r.long
	}
	return bytes.TrimRight(line, "\r\n"), err
}

// BeginEvent opens a server-sent event and the object that is its data. A name,
// if given, is also the object's type. It returns the mark that [EndEvent] needs.
func BeginEvent(w *rawjson.Writer, name rawjson.Text) (mark int) {
	if name != "" {
		w.Append("event: ").Append(string(name)).Append("\n")
	}
	mark = len(w.Append("data: ").Bytes)
	w.Object("").OptionalText("type", name)
	return mark
}

// EndEvent closes the event, and folds onto one line any indented JSON in it.
func EndEvent(w *rawjson.Writer, mark int) {
	data := w.Bytes[mark:]
	if bytes.IndexByte(data, '\n') >= 0 || bytes.IndexByte(data, '\r') >= 0 {
		for i, c := range data {
			if c == '\n' || c == '\r' {
				data[i] = ' '
			}
		}
	}
	w.Append("}\n\n")
}
