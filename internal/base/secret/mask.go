package secret

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"hash/maphash"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"outrigger/internal/base/rawjson"
	"outrigger/internal/base/recent"
)

// A placeholder is this prefix and a keyed hash of the secret. It needs no
// escaping in JSON, a URL or a shell, and its first letter ends no escape.
const (
	placeholderPrefix = "MASKED_SECRET_"
	placeholderSize   = len(placeholderPrefix) + 12
)

const (
	// An agent sends its whole history with every request, so the findings in
	// texts of at least this size are kept, for up to two generations of texts.
	worthCaching = 64
	generation   = 16384
)

// A Masker gives each secret a stable placeholder. It is safe for concurrent use.
type Masker struct {
	key  []byte
	seed maphash.Seed

	findings recent.Map[textID, []Finding] // which hold no text

	mu sync.Mutex
	// restored holds secrets that replies have been given. A reply may repeat one
	// with nothing around it to mark it, and come back in the next request.
	restored []string
	known    []string  // as last given to Begin
	literals *literals // of known and restored; nil when out of date, and never modified
}

// A textID identifies a text and all that decides what is found in it.
type textID struct {
	hash, literals uint64
	size, depth    int
}

// NewMasker returns a masker whose placeholders depend on key, so that a provider
// cannot test guesses against them.
func NewMasker(key []byte) *Masker {
	return &Masker{key: slices.Clone(key), seed: maphash.MakeSeed()}
}

// Begin starts on one request. The known secrets are masked wherever they stand.
func (m *Masker) Begin(known []string) *Session {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.literals == nil || !slices.Equal(known, m.known) {
		m.known, m.literals = slices.Clone(known), &literals{}
		for _, s := range known {
			m.literals.add(s, m.seed)
		}
		for _, s := range slices.Backward(m.restored) {
			m.literals.learn(s, m.seed)
		}
	}
	return &Session{masker: m, given: m.literals}
}

func (m *Masker) remember(secret string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(secret) <= maxLearnedSize && !slices.Contains(m.restored, secret) {
		m.restored = append(m.restored[max(len(m.restored)+1-maxLearned, 0):], secret)
		m.literals = nil
	}
}

// A Session masks one request and restores its reply. It is not safe for
// concurrent use.
type Session struct {
	masker  *Masker
	given   *literals
	learned *literals         // found by their surroundings earlier in this request
	secrets map[string]masked // by placeholder
}

type masked struct {
	secret     string
	contextual bool
}

// Len returns how many different secrets have been replaced.
func (s *Session) Len() int { return len(s.secrets) }

// Mask replaces the secrets in a text with placeholders. Depth is how often the
// text has been escaped: 0 for plain text, 1 inside a JSON string, 2 for JSON inside
// a JSON string. A text without secrets is returned as it is.
func (s *Session) Mask(escaped string, depth int) string {
	found := s.findCached(escaped, depth)
	if len(found) == 0 {
		return escaped
	}
	var b strings.Builder
	b.Grow(len(escaped) + len(found)*placeholderSize)
	at := 0
	for _, f := range found {
		secret := strings.Clone(escaped[f.Start:f.End])
		for range depth {
			secret = unescape(secret)
		}
		b.WriteString(escaped[at:f.Start])
		b.WriteString(s.replace(secret, f))
		at = f.End
	}
	b.WriteString(escaped[at:])
	return b.String()
}

// MaskJSON masks each string of a value. One that has none to mask, as an agent's
// tool definitions, is known again without being read.
func (s *Session) MaskJSON(v rawjson.Value) rawjson.Value {
	const whole = -1 // for a depth
	id := s.identify(string(v), whole)
	if _, clean := s.masker.findings.Get(id); clean {
		return v
	}
	masked := v.MapStrings(func(t rawjson.Text) rawjson.Text { return rawjson.Text(s.Mask(string(t), 1)) })
	if masked == v {
		s.masker.findings.Put(id, nil, 1.0/generation)
	}
	return masked
}

func (s *Session) replace(secret string, f Finding) string {
	mac := hmac.New(sha256.New, s.masker.key)
	mac.Write([]byte(secret))
	placeholder := (placeholderPrefix + hex.EncodeToString(mac.Sum(nil)))[:placeholderSize]
	if s.secrets == nil {
		s.secrets = map[string]masked{}
	}
	s.secrets[placeholder] = masked{secret, f.contextual() || s.secrets[placeholder].contextual}
	if f.contextual() {
		if s.learned == nil {
			s.learned = &literals{}
		}
		s.learned.learn(secret, s.masker.seed)
	}
	return placeholder
}

func (s *Session) identify(text string, depth int) textID {
	id := textID{maphash.String(s.masker.seed, text), s.given.sum, len(text), depth}
	if s.learned != nil {
		id.literals += s.learned.sum
	}
	return id
}

func (s *Session) findCached(escaped string, depth int) []Finding {
	if len(escaped) < worthCaching {
		return s.find(escaped, depth)
	}
	id := s.identify(escaped, depth)
	found, ok := s.masker.findings.Get(id)
	if !ok {
		found = s.find(escaped, depth)
		s.masker.findings.Put(id, found, float64(1+len(found))/generation)
	}
	return found
}

// find returns where the secrets stand in an escaped text.
func (s *Session) find(escaped string, depth int) []Finding {
	layers := append(make([]string, 0, 3), escaped)
	for i := range depth {
		layers = append(layers, unescape(layers[i]))
	}
	plain := layers[depth]
	found := Find(plain)
	var here literals
	for _, f := range found {
		if f.contextual() {
			here.learn(plain[f.Start:f.End], s.masker.seed)
		}
	}
	found = merge(here.find(plain, s.learned.find(plain, s.given.find(plain, found))))
	if len(found) > 0 && depth > 1 && jsontext.Value(layers[depth-1]).IsValid(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)) {
		found = withinStrings(found, plain)
	}
	for _, layer := range slices.Backward(layers[:depth]) {
		locate(found, layer)
	}
	return found
}
