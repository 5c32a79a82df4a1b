// Package shield says which files hold credentials, by name alone. It is the one
// path policy behind the guard, the code graph and every tool's answer.
//
// Letter case is ignored, as the file systems of macOS and Windows ignore it.
package shield

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// names are credential files in any folder.
var names = []string{
	".env", ".env.*", ".env-*", ".env_*", "*.env", ".envrc", ".envrc.*", ".dev.vars", ".dev.vars.*",
	"id_rsa*", "id_dsa*", "id_ecdsa*", "id_ed25519*", "*.ppk",
	"*.key", "*.pem", "*.p12", "*.pfx", "*.jks", "*.keystore", "*.kdbx",
	".netrc", "_netrc", ".git-credentials", ".pgpass", ".my.cnf", ".pypirc", ".htpasswd", ".vault-token", ".s3cfg",
	"credentials.json", ".credentials.json", "*_credentials.json", "client_secret*.json", "service-account*.json", "service_account*.json",
	"*.tfstate", "*.tfstate.backup",
}

// places are credential files, or folders of them, under any folder.
var places = []string{
	"/.ssh/", "/.gnupg/", "/.password-store/", "/library/keychains/", "/.local/share/keyrings/",
	"/.aws/credentials/", "/.aws/sso/", "/.azure/msal_token_cache.json/", "/.config/gcloud/credentials.db/", "/.config/gcloud/access_tokens.db/",
	"/.kube/config/", "/.docker/config.json/", "/.config/gh/hosts.yml/", "/.config/git/credentials/", "/.terraform.d/credentials.tfrc.json/",
	"/.cargo/credentials/", "/.cargo/credentials.toml/", "/.gem/credentials/", "/.cache/huggingface/token/",
	"/.codex/auth.json/", "/opencode/auth.json/", "/.dsh/.credentials.yaml/", "/etc/shadow/",
}

// public are files that hold no secret.
var public = []string{"*.pub", "known_hosts*", "authorized_keys", "allowed_signers"}

// certificates are the PEM files that hold no key, unless their name says so.
var certificates = []string{"*cert*", "*crt*", "*csr*", "*chain*", "*bundle*", "*root*", "*pub*", "dh*", "ca.pem", "ca[-_]*", "*[-_]ca.pem"}

// A name with one of these parts is a blank form, source code or prose about credentials.
var (
	blanks = []string{"example", "examples", "sample", "template", "tmpl", "tpl", "dist", "default", "defaults", "schema", "public"}
	source = []string{".go", ".js", ".mjs", ".cjs", ".ts", ".tsx", ".py", ".rb", ".rs", ".java", ".c", ".h", ".md"}
)

// Credential reports whether a slash path is a credential file, or a folder of
// them, under the built-in rules.
func Credential(file string) bool {
	file = strings.ToLower(file)
	name := path.Base(file)
	if stream := strings.IndexByte(name, ':'); stream > 0 { // Windows opens ".env::$DATA" and ".env." as ".env"
		name = name[:stream]
	}
	name = strings.TrimRight(name, ". ")
	if name == "environ" && strings.HasPrefix(file, "/proc/") { // the server's holds the providers' keys
		return true
	}
	whole := "/" + file + "/"
	hidden := strings.Contains(whole, "/.") // as most places are, and few paths
	if slices.ContainsFunc(places, func(place string) bool { return (hidden || place[1] != '.') && strings.Contains(whole, place) }) {
		return !matches(public, name) && !strings.HasSuffix(whole, "/.ssh/config/")
	}
	if path.Ext(name) == ".pem" && matches(certificates, name) && (!matches([]string{"*key*", "*priv*"}, name) || strings.Contains(name, "pubkey")) {
		return false
	}
	return !slices.Contains(source, path.Ext(name)) && matches(names, name) && !matches(public, name) && !Blank(name)
}

// Blank reports whether a file's name says that it is a form to fill in, as
// ".env.example" does.
func Blank(file string) bool {
	parts := strings.FieldsFunc(strings.ToLower(path.Base(file)), func(r rune) bool { return strings.ContainsRune(".-_", r) })
	return slices.ContainsFunc(parts, func(part string) bool { return slices.Contains(blanks, part) })
}

func matches(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		// A search has every name in a project judged, and a plain end rules out most of them at once.
		first, last := pattern[0], pattern[len(pattern)-1]
		return name != "" && (first == '*' || first == name[0]) && (last == '*' || last == name[len(name)-1]) && doublestar.MatchUnvalidated(pattern, name)
	})
}

// A Shield is the built-in rules, with patterns from settings. A pattern is a glob
// over the end of a path, and a folder's pattern covers all that is in it.
type Shield struct {
	Home    string   // the user's, where files hold tokens that in a project do not
	Also    []string // more credential files
	Except  []string // files that only look like credentials
	Project []string // more credential files, to which there is no exception
}

// Covers reports whether a slash path is a credential file.
func (s Shield) Covers(file string) bool {
	file = strings.ToLower(file)
	tokens := slices.ContainsFunc([]string{"/.npmrc", "/.yarnrc.yml", "/.m2/settings.xml", "/.gradle/gradle.properties"}, func(name string) bool {
		folder, named := strings.CutSuffix(file, name)
		return named && folder == strings.ToLower(s.Home)
	})
	return listed(s.Project, file) || (tokens || Credential(file) || listed(s.Also, file)) && !listed(s.Except, file)
}

func listed(patterns []string, file string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		pattern = strings.Trim(strings.TrimPrefix(strings.TrimPrefix(strings.ToLower(pattern), "~/"), "./"), "/")
		return doublestar.MatchUnvalidated("**/"+pattern+"/**", strings.ToLower(strings.TrimPrefix(file, "/")))
	})
}
