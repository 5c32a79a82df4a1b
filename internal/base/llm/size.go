package llm

// What things weigh, in bytes of text.
const (
	BytesPerToken = 4 // on average
	imageBytes    = 1500 * BytesPerToken
	framingBytes  = 4 * BytesPerToken // around a message, a call or a tool
)

// Tokens estimates how many tokens so many bytes of text make.
func Tokens(bytes int) int { return (bytes + BytesPerToken - 1) / BytesPerToken }

// Tokens estimates the size of the prompt, without reading any text.
func (r *Request) Tokens() int {
	bytes := len(r.Format.Schema)
	for i := range r.Tools {
		t := &r.Tools[i]
		bytes += framingBytes + len(t.Name) + len(t.Description) + len(t.Schema)
	}
	for i := range r.Messages {
		bytes += framingBytes + weight(r.Messages[i].Parts)
	}
	return Tokens(bytes)
}

func weight(parts []Part) (bytes int) {
	for i := range parts {
		bytes += Weight(&parts[i])
	}
	return bytes
}

// Weight returns how many bytes of text would take as many tokens as p.
func Weight(p *Part) int {
	switch p.Kind {
	case ImagePart:
		return imageBytes
	case FilePart:
		return max(imageBytes, len(p.Text)/16) // little of a PDF is text
	case CallPart, ResultPart:
		return framingBytes + len(p.Name) + len(p.Text) + weight(p.Parts)
	default:
		return len(p.Text)
	}
}
