package recall

import (
	"crypto/sha512"
	"encoding/pem"
	"strings"
	"testing"

	"outrigger/internal/base/secret"
)

func TestAnyPartOfAPrivateKeyIsStillKnownForOne(t *testing.T) {
	var body []byte
	for i := range 9 {
		sum := sha512.Sum512([]byte{byte(i)})
		body = append(body, sum[:]...)
	}
	key := string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: body}))
	for _, original := range []string{"before\n" + key, strings.ReplaceAll("before\n"+key, "\n", "\r\n")} {
		for q, want := range map[Query]int{{}: 12, {Lines: "5-7"}: 3, {Lines: "13-"}: 2, {Search: strings.Fields(key)[8]}: 1} {
			page, _, err := Page(original, q)
			labelled := Labelled(page, original)
			if got := len(secret.Find(labelled)); err != nil || got != want || !strings.HasSuffix(labelled, page) || q == (Query{}) && labelled != original {
				t.Errorf("%+v: %d lines are known, want %d (%v):\n%s", q, got, want, err, labelled)
			}
		}
	}
}
