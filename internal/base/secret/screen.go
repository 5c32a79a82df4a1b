package secret

import "fmt"

// A Refusal is a credential that is certainly one. It holds too little to give it away.
type Refusal struct {
	Kind   string
	Prefix string // at most four characters
	Length int
}

func (r *Refusal) Error() string {
	return fmt.Sprintf("it holds a credential (%s, %q…, %d characters): say where that is kept, and leave out its value", r.Kind, r.Prefix, r.Length)
}

// Screen is for text that is to be kept. A credential with a label or a vendor's prefix,
// or one that a sentence tells, is a [*Refusal]. What only has the shape of one gives way to the mark.
func Screen(text, mark string) (string, error) {
	for _, f := range append(Find(text), inProse(text)...) {
		shapeOnly := f.Kind == "jwt" || f.Kind == "openai-style" || f.Kind == PrivateKey
		if !shapeOnly || f.Kind != PrivateKey && labelled(text[:f.Start]) {
			value := []rune(text[f.Start:f.End])
			return "", &Refusal{Kind: f.Kind, Prefix: string(value[:min(4, len(value)/3)]), Length: len(value)}
		}
	}
	return Redact(text, mark), nil
}

// labelled reports whether text ends by announcing a credential. A finding does not say,
// since its shape hides its label; so a value of no known shape is put in its place.
func labelled(text string) bool {
	const reach, shapeless = 128, "q7Zr2Lw9Vb4Nc8Xk3Tj6Hd5M"
	text = text[max(0, len(text)-reach):]
	found := Find(text + shapeless + `"`)
	return len(found) > 0 && found[len(found)-1].End > len(text)
}
