package shield_test

import (
	"strings"
	"testing"

	"outrigger/internal/workspace/shield"
)

func TestCredential(t *testing.T) {
	for want, paths := range map[bool]string{
		true: `.env .envrc app/.ENV.Production prod.env .env. .env::$DATA .dev.vars certs/server.key privkey.pem ec2.pem cert-key.pem a.p12 /h/.ssh /h/.ssh/work id_ed25519 C:/Users/me/.aws/credentials
			.kube/config .docker/config.json .netrc .git-credentials client_secret_1.json infra/terraform.tfstate /h/.codex/auth.json`,
		false: `.env.example .env.local.sample example.env .env.template .env.dist .env.d.ts .envrc.example env.go .env/bin/python environment.yml id_rsa.pub id_rsa_test.go
			cacert.pem fullchain.pem public.key public_key.pem /h/.ssh/config /h/.ssh/known_hosts .aws/config credentials.go docs/.env.md keys.json kube/config .`,
	} {
		for path := range strings.FieldsSeq(paths) {
			if shield.Credential(path) != want {
				t.Errorf("%s: want %v", path, want)
			}
		}
	}
}

func TestSettingsAddAndExceptButAProjectsPatternsHold(t *testing.T) {
	s := shield.Shield{Home: "/h", Also: []string{"Secrets/", "*.token"}, Except: []string{".env.test", "secrets/README", "vault.yaml"}, Project: []string{"./config/vault.yaml"}}
	for path, want := range map[string]bool{
		"/p/secrets/a/b": true, "/p/secrets": true, "a.token": true, "/h/.npmrc": true, "/h/p/.npmrc": false, "/p/.env": true, "/p/config/vault.yaml": true,
		"/p/.env.test": false, "/p/secrets/readme": false, "/p/mysecrets/a": false, "vault.yaml": false,
	} {
		if s.Covers(path) != want {
			t.Errorf("%s: want %v", path, want)
		}
	}
}
