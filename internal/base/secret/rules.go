package secret

import (
	"strings"
	"sync"
)

// A format is a credential that its prefix gives away.
type format struct {
	kind   string
	prefix string
	body   class // what follows the prefix
	least  int   // the body's length
	dots   int   // in the body, at least
}

func formats() []format {
	var all []format
	add := func(kind string, body class, least int, prefixes ...string) {
		for _, prefix := range prefixes {
			all = append(all, format{kind: kind, prefix: prefix, body: body, least: least})
		}
	}
	add("anthropic", dashed, 16, "sk-ant-")
	add("openrouter", dashed, 16, "sk-or-")
	add("openai-style", dashed, 17, "sk-")
	add("aws", capitals, 16, "AKIA", "ASIA")
	add("alibaba", alphanumeric, 16, "LTAI")
	add("tencent", alphanumeric, 32, "AKID")
	add("google", dashed, 30, "AIza")
	add("google", dashed, 20, "GOCSPX-", "ya29.")
	add("github", alphanumeric, 30, "ghp_", "gho_", "ghu_", "ghs_", "ghr_")
	add("github", dashed, 30, "github_pat_")
	add("gitlab", dashed, 20, "glpat-", "glrt-", "gldt-", "glptt-")
	add("slack", dashed, 20, "xoxb-", "xoxp-", "xoxa-", "xoxr-", "xoxs-", "xapp-")
	add("stripe", alphanumeric, 16, "sk_live_", "sk_test_", "rk_live_", "rk_test_", "whsec_")
	add("hugging-face", alphanumeric, 30, "hf_")
	add("groq", alphanumeric, 30, "gsk_")
	add("nvidia", dashed, 30, "nvapi-")
	add("cerebras", alphanumeric, 30, "csk-")
	add("xai", alphanumeric, 40, "xai-")
	add("perplexity", alphanumeric, 40, "pplx-")
	add("replicate", alphanumeric, 30, "r8_")
	add("tavily", dashed, 30, "tvly-")
	add("npm", alphanumeric, 30, "npm_")
	add("pypi", dashed, 40, "pypi-Ag")
	add("rubygems", alphanumeric, 40, "rubygems_")
	add("docker", dashed, 24, "dckr_pat_")
	add("digitalocean", alphanumeric, 40, "dop_v1_", "doo_v1_", "dor_v1_")
	add("shopify", alphanumeric, 32, "shpat_", "shpss_", "shpca_")
	add("supabase", alphanumeric, 40, "sbp_")
	add("supabase", dashed, 20, "sb_secret_")
	add("linear", alphanumeric, 30, "lin_api_")
	add("notion", alphanumeric, 40, "ntn_")
	add("atlassian", dashed, 60, "ATATT3")
	add("grafana", dashed, 32, "glsa_")
	add("tailscale", dashed, 24, "tskey-")
	add("vault", dashed, 24, "hvs.", "hvb.")
	add("age", capitals, 50, "AGE-SECRET-KEY-")
	return append(all,
		format{kind: "sendgrid", prefix: "SG.", body: dotted, least: 60, dots: 1},
		format{kind: "jwt", prefix: "eyJ", body: dotted, least: 30, dots: 2},
	)
}

// A label is the ending of a name that announces a credential, in lower case and
// without separators: "apikey" stands for API_KEY, x-api-key and openaiApiKey.
type label struct {
	ending string
	holds  holding
	whole  bool // it must be a word of its own: DB_PASS, but not "bypass"
}

// A holding is what sort of value a name announces.
type holding uint8

const (
	nothing     holding = iota
	password            // chosen by a person, so it may be short and read like a word
	token               // made by a machine
	envToken            // the same, but only under an environment variable's name
	credentials         // a scheme, then a token
)

func labels() []label {
	all := []label{{"pass", password, true}, {"pwd", password, true}, {"auth", token, true}}
	add := func(holds holding, endings ...string) {
		for _, ending := range endings {
			all = append(all, label{ending: ending, holds: holds})
		}
	}
	add(password, "password", "passwd", "passphrase", "secret", "secretkey")
	add(token, "token", "apikey", "accesskey", "privatekey", "authkey", "appkey", "accountkey", "clientkey",
		"masterkey", "signingkey", "encryptionkey", "licensekey", "subscriptionkey", "secretkeybase", "keydata",
		"credential", "credentials")
	add(credentials, "authorization")
	return append(all, label{"key", envToken, true})
}

// attributes are words that, with or without a final s, turn a credential's name into the
// name of something else: SECRET_NAME, tokenURL, password_min_length.
func attributes() []string {
	return strings.Fields(`file filename path dir directory url uri endpoint host port name id arn ref env var stdin command cmd
		type kind format mode method algorithm alg encoding encoder hasher provider source store backend manager version
		length len size min max count limit bit byte ttl timeout expiry expire expiration lifetime age at date time
		regex regexp re pattern policy rule char prefix suffix header field param column label hint prompt placeholder
		message msg error err text title description input reset required enabled strength style class selector icon`)
}

// examples are parts of values that stand where a credential would.
func examples() []string {
	return []string{"xxxx", "****", "...", "your_", "your-", "changeme", "placeholder", "redacted", "process.env", "os.environ"}
}

// commonPasswords are too well known to be secret, and too common as words to mask.
func commonPasswords() []string {
	return []string{"password", "passwd", "pass", "pwd", "secret", "postgres", "mysql", "root", "admin", "guest", "test", "example", "token"}
}

// A class is a set of bytes. Classes combine with |.
type class uint16

const (
	dotted       class = 1 << iota // dashed, and dots; the first, as Find relies on
	dashed                         // alphanumeric, dashes and underscores
	alphanumeric                   // ASCII letters and digits
	capitals                       // upper-case letters and digits
	digit
	lower
	base64
	operator
	blank
	quote
	backslash
	value // what an unquoted value is made of
)

// boundary stands for a quote that delimits a string of a tool call's arguments,
// once escaped quotes look the same. Valid UTF-8 never holds this byte.
const boundary = "\xff"

// A ruleSet is the rules, indexed.
type ruleSet struct {
	classes  [256]class
	formats  [256][]format // by first byte
	labels   [256][]label  // by last byte
	examples []string
	common   []string

	attributes map[string]bool
}

var rules = sync.OnceValue(func() *ruleSet {
	r := &ruleSet{examples: examples(), common: commonPasswords(), attributes: map[string]bool{}}
	for _, word := range attributes() {
		r.attributes[word], r.attributes[word+"s"] = true, true
	}
	mark := func(c class, bytes string) {
		for i := range len(bytes) {
			r.classes[bytes[i]] |= c
		}
	}
	const letter = dotted | dashed | alphanumeric | base64 | value
	mark(letter|lower, "abcdefghijklmnopqrstuvwxyz")
	mark(letter|capitals, "ABCDEFGHIJKLMNOPQRSTUVWXYZ")
	mark(letter|capitals|digit, "0123456789")
	mark(dotted|dashed|value, "-_")
	mark(dotted|value, ".")
	mark(base64|value, "+/=")
	mark(value, "!#$%*:?@^~|")
	mark(operator, ":=")
	mark(blank, " \t")
	mark(quote, "\"'`"+boundary)
	mark(backslash, `\`)
	for _, f := range formats() {
		r.formats[f.prefix[0]] = append(r.formats[f.prefix[0]], f)
	}
	for _, l := range labels() {
		last := l.ending[len(l.ending)-1]
		r.labels[last] = append(r.labels[last], l)
	}
	return r
})
