package llm

import "strings"

// A SealKind is the form in which a provider signs reasoning.
type SealKind byte

// The kinds of seal.
const (
	Signature SealKind = 's' // a Messages thinking signature
	Redacted  SealKind = 'r' // the data of a Messages redacted_thinking block
	Encrypted SealKind = 'e' // a Responses encrypted_content
	Details   SealKind = 'd' // a Chat reasoning_details array
	Thought   SealKind = 't' // Gemini's thought_signature on a call
)

// A Seal is data that a provider attaches to reasoning and wants back unchanged.
// Any other account refuses it, so it is never sent to one.
type Seal struct {
	Kind   SealKind
	Issuer string // names the account; empty if unknown
	Data   Text
}

const sealPrefix = "otr1."

// Token returns the seal as one string, for a client to store and send back. A
// seal of the client's native kind is left as it is, so that the conversation
// can also go on without Outrigger.
func (s Seal) Token(native SealKind) Text {
	if s.Kind == native || s.Kind == 0 {
		return s.Data
	}
	return Text(sealPrefix+string(rune(s.Kind))+s.Issuer+".") + s.Data
}

// ParseSeal undoes [Seal.Token]. A token that we did not write is taken to be
// of the kind that is native to the place where it was found.
func ParseSeal(token Text, native SealKind) Seal {
	if token == "" {
		return Seal{}
	}
	if rest, ok := strings.CutPrefix(string(token), sealPrefix); ok {
		if head, data, ok := strings.Cut(rest, "."); ok && head != "" && !strings.ContainsFunc(head, isNotWord) {
			return Seal{Kind: SealKind(head[0]), Issuer: head[1:], Data: Text(data)}
		}
	}
	return Seal{Kind: native, Data: token}
}

func isNotWord(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') }
