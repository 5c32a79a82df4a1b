package index

import (
	"encoding/binary"
	"errors"
	"iter"

	"github.com/klauspost/compress/s2"
)

// A codec writes fields or reads them, so that each record's layout is stated once.
type codec struct {
	reading bool
	out     []byte
	in      string
	short   bool // reading ran past the end
}

func (c *codec) varint(n uint64) uint64 {
	if !c.reading {
		c.out = binary.AppendUvarint(c.out, n)
		return n
	}
	n = 0
	for i := 0; i < len(c.in); i++ {
		if n |= uint64(c.in[i]&0x7f) << (7 * i); c.in[i] < 0x80 {
			c.in = c.in[i+1:]
			return n
		}
	}
	c.short = true
	return 0
}

func (c *codec) take(n uint64) string {
	if n > uint64(len(c.in)) {
		c.short, n = true, 0
	}
	taken := c.in[:n]
	c.in = c.in[n:]
	return taken
}

func number[N ~uint8 | ~int32](c *codec, n *N) {
	if in := c.in; in != "" && in[0] < 0x80 { // most are small, and reading them is most of a question's time
		*n, c.in = N(in[0]), in[1:]
	} else if read := N(c.varint(uint64(*n))); c.reading {
		*n = read
	}
}

func flag(c *codec, b *bool) {
	var n uint8
	if *b {
		n = 1
	}
	if number(c, &n); c.reading {
		*b = n != 0
	}
}

func digest[N ~uint64](c *codec, n *N) {
	if !c.reading {
		c.out = binary.LittleEndian.AppendUint64(c.out, uint64(*n))
	} else if taken := c.take(8); taken != "" {
		*n = N(binary.LittleEndian.Uint64([]byte(taken)))
	}
}

func shortDigest(c *codec, n *uint32) {
	if !c.reading {
		c.out = binary.LittleEndian.AppendUint32(c.out, *n)
	} else if taken := c.take(4); taken != "" {
		*n = binary.LittleEndian.Uint32([]byte(taken))
	}
}

func text(c *codec, s *string) {
	if n := c.varint(uint64(len(*s))); c.reading {
		*s = c.take(n)
	} else {
		c.out = append(c.out, *s...)
	}
}

func list[S ~[]T, T any](c *codec, items *S, fields func(*codec, *T)) {
	if n := c.varint(uint64(len(*items))); c.reading && n > 0 {
		*items = make(S, min(n, uint64(len(c.in))))
	}
	for i := range *items {
		fields(c, &(*items)[i])
	}
}

func encode(fields func(*codec)) []byte {
	c := codec{out: make([]byte, 0, 1<<10)}
	fields(&c)
	return c.out
}

var errDamaged = errors.New("a record is damaged")

func decode(blob []byte, fields func(*codec)) error {
	c := codec{reading: true, in: string(blob)}
	if fields(&c); c.short && len(blob) > 0 {
		return errDamaged
	}
	return nil
}

// pack is encode for what is read too seldom for decompressing it to matter.
func pack(fields func(*codec)) []byte { return append([]byte{}, s2.Encode(nil, encode(fields))...) }

func unpack(blob []byte, fields func(*codec)) (err error) {
	if len(blob) > 0 {
		if blob, err = s2.Decode(nil, blob); err != nil {
			return errDamaged
		}
	}
	return decode(blob, fields)
}

// A Packed is a list that is decoded as it is read.
type Packed[T any] struct {
	data   string
	fields func(*codec, *T)
}

// Len returns the number of items.
func (p Packed[T]) Len() int {
	c := codec{reading: true, in: p.data}
	return int(min(c.varint(0), uint64(len(p.data))))
}

// All yields the items. Each is overwritten by the next.
func (p Packed[T]) All() iter.Seq[*T] {
	return func(yield func(*T) bool) {
		c := codec{reading: true, in: p.data}
		var item T
		for range c.varint(0) {
			if p.fields(&c, &item); c.short || !yield(&item) {
				return
			}
		}
	}
}
