package llm

// What things weigh, in bytes of text.
const (
	bytesPerToken = 4
	imageBytes    = 1500 * bytesPerToken
	framingBytes  = 4 * bytesPerToken // around a message, a call or a tool
)

// Tokens estimates how many tokens so many bytes of text make.
func Tokens(bytes int) int { return (bytes + bytesPerToken - 1) / bytesPerToken }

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
		switch p := &parts[i]; p.Kind {
		case ImagePart:
			bytes += imageBytes
		case FilePart:
			bytes += max(imageBytes, len(p.Text)/16) // little of a PDF is text
		case CallPart, ResultPart:
			bytes += framingBytes + len(p.Name) + len(p.Text) + weight(p.Parts)
		default:
			bytes += len(p.Text)
		}
	}
	return bytes
}
