package document

import (
	"fmt"
	"strings"
)

// readSlides makes a page of each slide, in the order of the show.
func (o *office) readSlides(main string, b *book) error {
	found, err := o.links(main)
	if err != nil {
		return err
	}
	var slides []string
	if err := o.walk(main, visitor{start: func(e element) bool {
		if l := found.byID[e.link()]; e.name == "sldId" && l.target != "" {
			slides = append(slides, l.target)
		}
		return true
	}}); err != nil {
		return err
	}
	for i, slide := range slides {
		var text, notes strings.Builder
		own, err := o.links(slide)
		if err == nil {
			err = o.flow(slide, nil, func(line string) { text.WriteString(line + "\n") })
		}
		if err == nil {
			err = o.flow(own.first("notesSlide"), nil, func(line string) { notes.WriteString(line + "\n") })
		}
		if notes.Len() > 0 {
			text.WriteString("Notes: " + notes.String())
		}
		if b.size += text.Len(); err != nil || b.size > largestText {
			return err
		}
		b.pages = append(b.pages, fmt.Sprintf("--- Slide %d ---\n%s\n", i+1, text.String()))
	}
	return nil
}
