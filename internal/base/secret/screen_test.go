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

func TestScreenRefusesACredentialThatASentenceTells(t *testing.T) {
	for want, texts := range map[bool][]string{
		true: {
			"the database password is hunter2x9", "The password for the staging database is `hunter2x9`.", "log in as ada with password hunter2x9",
			`the passphrase is "swordfish"`, "Password: hunter2x9 (staging only)", "we changed the password to **hunter2x9**", "数据库密码是hunter2x9，别外传",
			"the deploy token is now q7Zr2Lw9Vb4Nc8Xk",
		},
		false: {
			"the password is in 1Password", "the password is DB_PASSWORD_2", "the password is base64-encoded", "each password is argon2id hashed",
			"the password is required!", "the secret is `deploy/s3.yaml`", "the cache key is user_id2", "the default password is postgres",
			"a password is 12-character at least", "pass password: cfg.db2.password to it", "the password is $DB_PASS1", "the secret is sha256(body)",
		},
	} {
		for _, text := range texts {
			if _, err := secret.Screen(text, "#"); (err != nil) != want {
				t.Errorf("Screen(%q): %v", text, err)
			}
		}
	}
}
