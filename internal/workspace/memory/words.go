package memory

import (
	"strings"
	"sync"
	"unicode"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
	"golang.org/x/text/unicode/norm"
)

// stopWords say nothing of a subject.
var stopWords = sync.OnceValue(func() map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(`a about after all also an and any are as at be because been before but by can could did do does
		for from had has have how i if in into is it its me my of on or our please s should so some t than that the their them then there
		these they this those to us was we were what when where which while who why will with would you your
		的 了 是 在 和 与 或 我 你 他 它 们 这 那 把 被 给 就 都 也 还 吗 呢 吧 个 一 下 么 什 怎 请 帮
		什么 为什 怎么 如何 帮我 一下 一个 这个 这些 那个 以后 时候 我们 可以`) {
		set[word] = true
	}
	return set
})

// unspaced reports whether r is of a script that puts no spaces between words.
func unspaced(r rune) bool {
	return r > unicode.MaxLatin1 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai)
}

func inWord(r rune) bool {
	return r == '_' || (unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r)) && !unspaced(r)
}

// words returns what a text is indexed or searched by, in order and with repeats.
//
// An identifier gives its parts and their sum, so that parseHTTPDate, parse_http_date and
// "parsing HTTP dates" all meet. A path gives its names. Chinese gives each character and
// each pair, which needs no dictionary.
func words(text string) (all []string) {
	stop := stopWords()
	add := func(word string) {
		if !stop[word] {
			all = append(all, stem(word))
		}
	}
	runes := []rune(norm.NFKC.String(text))
	for i := 0; i < len(runes); i++ {
		switch start := i; {
		case unspaced(runes[i]):
			add(string(runes[i]))
			if i > 0 && unspaced(runes[i-1]) {
				add(string(runes[i-1 : i+1]))
			}
		case inWord(runes[i]):
			for i+1 < len(runes) && inWord(runes[i+1]) {
				i++
			}
			parts := partsOf(runes[start : i+1])
			for _, part := range parts {
				add(part)
			}
			if len(parts) > 1 {
				add(strings.Join(parts, ""))
			}
		}
	}
	return all
}

// partsOf splits an identifier at underscores and at changes of case, and lowers it.
func partsOf(name []rune) (parts []string) {
	start := 0
	cut := func(end, next int) {
		if end > start {
			parts = append(parts, strings.ToLower(string(name[start:end])))
		}
		start = next
	}
	for i, r := range name {
		// The capital before a lone s ends an acronym, as in URLs.
		begins := i+1 < len(name) && unicode.IsLower(name[i+1]) && (name[i+1] != 's' || i+2 < len(name))
		if r == '_' {
			cut(i, i+1)
		} else if i > 0 && unicode.IsUpper(r) && (!unicode.IsUpper(name[i-1]) || begins) {
			cut(i, i)
		}
	}
	cut(len(name), 0)
	return parts
}

func stem(word string) string {
	if len(word) <= 3 || word[0] > unicode.MaxASCII {
		return word
	}
	env := snowballstem.NewEnv(word)
	english.Stem(env)
	return env.Current()
}
