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
// Any other account refuses it, so it travels through the client with its issuer.
type Seal struct {
	Kind   SealKind
	Issuer string // empty for a seal that did not pass through Outrigger
	Data   Text
}

const sealPrefix = "otr1."

// Token returns the seal as one string, for a client to store and send back.
func (s Seal) Token() Text {
	if s.Issuer == "" {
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
		if head, data, ok := strings.Cut(rest, "."); ok && len(head) > 1 && !strings.Contains(head, `\`) {
			return Seal{Kind: SealKind(head[0]), Issuer: head[1:], Data: Text(data)}
		}
	}
	return Seal{Kind: native, Data: token}
}
