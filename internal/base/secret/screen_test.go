package secret_test

import (
	"errors"
	"strings"
	"testing"

	"outrigger/internal/base/secret"
)

func TestScreen(t *testing.T) {
	const body = "Zx81Qm4Lp0Rt7Vb2Nc9Ks5Wd3Hf6Jg1Ay8Ue"
	const jwt = "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxMjM0NSJ9." + body
	for text, want := range map[string]string{ // an empty want is a refusal
		"use ghp_" + body:                    "",
		"sk-ant-" + body:                     "",
		"DB_PASSWORD=Zx81Qm4Lp0":             "",
		"postgres://app:Zx81Qm4Lp0@db/x":     "",
		"OPENAI_API_KEY=sk-" + body:          "",
		`{"token": "` + jwt + `"}`:           "",
		"Authorization: Bearer " + jwt:       "",
		"it sent " + jwt + " twice":          "it sent # twice",
		"it sent sk-" + body:                 "it sent #",
		"the token comes from DEPLOY_TOKEN.": "the token comes from DEPLOY_TOKEN.",

		"-----BEGIN PRIVATE KEY-----\n" + body + body + "\n-----END PRIVATE KEY-----": "-----BEGIN PRIVATE KEY-----\n#\n-----END PRIVATE KEY-----",
	} {
		got, err := secret.Screen(text, "#")
		if _, refused := errors.AsType[*secret.Refusal](err); got != want || refused != (want == "") {
			t.Errorf("Screen(%q) = %q, %v; want %q", text, got, err, want)
		} else if refused && strings.Contains(err.Error(), body[:5]) {
			t.Errorf("the refusal gives the secret away: %v", err)
		}
	}
}
