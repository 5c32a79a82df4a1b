package relay

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"outrigger/internal/base/config"
	"outrigger/internal/base/process"
	"outrigger/internal/base/secret"
)

const (
	projectMark = "${PROJECT}"
	// shortestSecret keeps ordinary words from being scrubbed.
	shortestSecret = 8
)

var (
	// reference matches ${NAME}, ${NAME:-default} and ${secret:NAME}.
	reference = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$\{(?:secret:([\w.-]+)|(\w+)(:-[^}]*)?)\}`) })
	secretive = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)key|token|secret|pass|pwd|auth|credential|cookie|bearer|(^|[_-])(pat|pin)$`)
	})
	opaque = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[\w=-]{24,}`) })
)

// Conceal returns a server's settings with a reference in place of whatever may be a secret, and
// those values. Nobody can tell a secret for sure, so a variable or header stays only if it plainly is none.
func Conceal(s config.Server) (config.Server, map[string]string) {
	values := map[string]string{}
	hide := func(name, value string) string {
		name = strings.Map(func(r rune) rune {
			if r < '0' || r > 'z' || strings.ContainsRune(":;<=>?@[\\]^`", r) {
				return '-'
			}
			return r
		}, cmp.Or(name, "value"))
		for _, taken := values[name]; taken; _, taken = values[name] {
			name += "-"
		}
		values[name] = value
		return "${secret:" + name + "}"
	}
	s.Command, s.Env, s.Headers = slices.Clone(s.Command), maps.Clone(s.Env), maps.Clone(s.Headers)
	for _, fields := range []map[string]string{s.Env, s.Headers} {
		for _, name := range slices.Sorted(maps.Keys(fields)) {
			if value := fields[name]; !onlyNames(value) && !harmless(name, value) {
				fields[name] = hide(name, value)
			}
		}
	}
	for i, flag := 1, ""; i < len(s.Command); i++ {
		word := s.Command[i]
		name, value, joined := strings.Cut(word, "=")
		switch header, _, _ := strings.Cut(word, ":"); {
		case onlyNames(word) || filepath.IsAbs(word) || joined && (onlyNames(value) || filepath.IsAbs(value)):
		case joined && secretive().MatchString(name) && !strings.ContainsAny(name, ": "):
			s.Command[i] = name + "=" + hide(strings.TrimLeft(name, "-"), value)
		case secretive().MatchString(flag) && !strings.HasPrefix(word, "-"),
			header != word && secretive().MatchString(header) && !strings.Contains(header, "/") && !onlyNames(word[len(header)+1:]),
			len(secret.Find(word)) > 0, privateAddress(word), joined && privateAddress(value):
			s.Command[i] = hide(fmt.Sprint("argument", i), word)
		}
		if flag = ""; strings.HasPrefix(word, "-") && !joined {
			flag = word
		}
	}
	if u, err := url.Parse(s.URL); err == nil && privateAddress(s.URL) {
		origin := u.Scheme + "://" + u.Host + "/"
		if rest, shown := strings.CutPrefix(s.URL, origin); shown {
			s.URL = origin + hide("url", rest)
		} else {
			s.URL = hide("url", s.URL)
		}
	}
	return s, values
}

// SecretNames returns the stored secrets that its settings name.
func (s Server) SecretNames() (names []string) {
	for _, parts := range reference().FindAllStringSubmatch(strings.Join(s.texts(), " "), -1) {
		if parts[1] != "" {
			names = append(names, parts[1])
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// onlyNames reports whether a value is no more than references, as "Bearer ${TOKEN}" is.
func onlyNames(value string) bool {
	rest := reference().ReplaceAllString(value, "")
	return rest != value && !strings.Contains(value, ":-") && (len(strings.TrimSpace(rest)) < shortestSecret || strings.HasPrefix(value, projectMark))
}

func harmless(name, value string) bool {
	if value == "" || secretive().MatchString(name) {
		return value == ""
	}
	return len(value) < shortestSecret || filepath.IsAbs(value) || strings.HasPrefix(value, "http") && strings.Contains(value, "://") && !privateAddress(value)
}

// privateAddress reports whether text is an address that may hold a credential.
func privateAddress(text string) bool {
	u, err := url.Parse(reference().ReplaceAllString(text, ""))
	if err != nil || u.Host == "" {
		return err != nil && strings.Contains(text, "://")
	}
	valued := slices.ContainsFunc(slices.Collect(maps.Values(u.Query())), func(values []string) bool { return values[0] != "" })
	return u.User != nil || valued || opaque().MatchString(u.Path)
}

// An expansion fills in the references of one server.
type expansion struct {
	Server
	env     []string
	stored  map[string]string
	barred  []string // variables that a project may not name
	secrets []string // the values that were used
	err     error
}

func (x *expansion) fill(text string) string { return x.within(text, true) }

// within also fills in a stored value, which an import may have left with references of its own.
func (x *expansion) within(text string, outer bool) string {
	return reference().ReplaceAllStringFunc(text, func(whole string) string {
		parts := reference().FindStringSubmatch(whole)
		stored, variable, fallback := parts[1], parts[2], parts[3]
		value := process.Getenv(x.env, variable)
		switch kept, found := x.stored[stored]; {
		case whole == projectMark:
			return x.Project
		case found && outer:
			value = x.within(kept, false)
		case !outer && value+fallback == "":
			return whole
		case stored != "":
			x.err = errors.Join(x.err, fmt.Errorf("its secret %s is not stored: run `outrigger server secret %s %[1]s`", stored, x.Name))
		case x.Own && (slices.Contains(x.barred, strings.ToUpper(variable)) || strings.HasPrefix(strings.ToUpper(variable), "OUTRIGGER_")):
			x.err = errors.Join(x.err, fmt.Errorf("it asks for %s, and a project's server is not given the keys of providers", variable))
		case value == "" && fallback != "":
			return fallback[len(":-"):]
		case value == "":
			x.err = errors.Join(x.err, fmt.Errorf("it needs the variable %s, which is not set", variable))
		}
		if stored != "" || !harmless(variable, value) {
			x.secrets = append(x.secrets, value, value[strings.LastIndexAny(value, " =/")+1:])
		}
		return value
	})
}

// scrub removes the values that were filled in.
func (x *expansion) scrub(text string) string {
	for _, value := range x.secrets {
		if len(value) >= shortestSecret {
			text = strings.ReplaceAll(text, value, "[secret]")
		}
	}
	return text
}

// environment returns what any program needs of the caller's, and the server's own variables.
func (x *expansion) environment() (env []string) {
	const inherited = "PATH HOME USER LOGNAME SHELL LANG LC_ALL LC_CTYPE TZ TMPDIR DISPLAY WAYLAND_DISPLAY XDG_CACHE_HOME XDG_CONFIG_HOME XDG_DATA_HOME XDG_RUNTIME_DIR " +
		"HTTP_PROXY HTTPS_PROXY NO_PROXY http_proxy https_proxy no_proxy SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS npm_config_registry DOCKER_HOST " +
		"APPDATA LOCALAPPDATA PROGRAMFILES SYSTEMROOT SYSTEMDRIVE COMSPEC PATHEXT TEMP TMP USERNAME USERPROFILE HOMEDRIVE HOMEPATH"
	for name := range strings.FieldsSeq(inherited) {
		if value := process.Getenv(x.env, name); value != "" {
			env = append(env, name+"="+value)
		}
	}
	for name, value := range x.Env {
		env = append(env, name+"="+x.fill(value))
	}
	return env
}
