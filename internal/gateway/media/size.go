package media

import (
	"fmt"
	"strconv"
	"strings"
)

// sides reads the size, and is zero if there is none.
func (r *Request) sides() (w, h int, exact bool) {
	size := strings.ToLower(strings.ReplaceAll(r.Size, " ", ""))
	a, b, exact := strings.Cut(size, "x")
	if !exact {
		a, b, _ = strings.Cut(size, ":")
	}
	w, _ = strconv.Atoi(a)
	h, _ = strconv.Atoi(b)
	if min(w, h) < 1 || max(w, h) > 1<<14 {
		return 0, 0, false
	}
	return w, h, exact
}

// ratio returns the size for a vendor that takes a ratio.
func (r *Request) ratio() string {
	w, h, exact := r.sides()
	if w == 0 {
		return ""
	}
	common := 1
	if exact {
		common = w
		for rest := h; rest != 0; {
			common, rest = rest, common%rest
		}
	}
	return fmt.Sprintf("%d:%d", w/common, h/common)
}

// A frame is the sizes that a vendor is sure to have, one of which stands in for a ratio.
type frame struct{ long, short, square int }

func (r *Request) fit(f frame) (w, h int) {
	switch w, h, exact := r.sides(); {
	case exact || w == 0:
		return w, h
	case w > h:
		return f.long, f.short
	case w < h:
		return f.short, f.long
	}
	return f.square, f.square
}

// pixels returns the size for a vendor that takes pixels.
func (r *Request) pixels(f frame, by string) string {
	if w, h := r.fit(f); w > 0 {
		return fmt.Sprint(w, by, h)
	}
	return ""
}
