package console

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"outrigger/internal/front/admin"
)

// A browser's session has two halves. The cookie opens the pages. But browsers send
// a cookie to every port of a host, an agent's development server included, so
// whatever is posted needs the key as well. That stays in the browser's storage,
// which is the origin's alone, and no page ever holds it; it is also what stops a
// forged request.
const keyHeader = "Outrigger-Key"

const (
	linkLife    = 5 * time.Minute
	sessionLife = 30 * 24 * time.Hour
	framerLife  = 12 * time.Hour
)

// entries are the ways in that commands have asked for.
type entries struct {
	mu      sync.Mutex
	codes   map[string]time.Time // when each lapses
	ports   map[string]time.Time // likewise, of the pages that may frame ours
	folders []string             // where the commands ran, the latest first
}

// Open performs [admin.OpConsole], and returns a path with any fragment.
func (c *Console) Open(in admin.Entry) (string, error) {
	e := &c.entries
	e.mu.Lock()
	defer e.mu.Unlock()
	switch {
	case in.SignOut:
		clear(e.codes)
		err := c.app.Vault.RotateConsole()
		c.app.Sync(nil)
		return Path, err
	case in.Frame != "":
		if _, err := strconv.ParseUint(in.Frame, 10, 16); err != nil {
			return "", fmt.Errorf("%q is not a port", in.Frame)
		}
		e.ports = renewed(e.ports, in.Frame, framerLife)
		return Path, nil
	}
	e.folders = append([]string{in.Folder}, atMost(mostProjects, e.folders)...)
	code := rand.Text()
	e.codes = renewed(e.codes, code, linkLife)
	return Path + "#enter=" + code, nil // a fragment reaches no log, and no preview can spend it
}

// renewed returns what has not lapsed, and name with a new life.
func renewed(lapses map[string]time.Time, name string, life time.Duration) map[string]time.Time {
	now := time.Now().Round(0)
	kept := map[string]time.Time{}
	maps.Copy(kept, lapses)
	maps.DeleteFunc(kept, func(_ string, at time.Time) bool { return at.Before(now) })
	kept[name] = now.Add(life)
	return kept
}

func (e *entries) spend(code string) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	defer delete(e.codes, code)
	return time.Now().Before(e.codes[code])
}

// framers returns the sources of the policy frame-ancestors.
func (e *entries) framers() (origins []string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for port, lapses := range e.ports {
		if time.Now().Before(lapses) {
			origins = append(origins, "http://127.0.0.1:"+port, "http://localhost:"+port)
		}
	}
	if len(origins) == 0 {
		return []string{"'none'"}
	}
	return origins
}

// enter turns a link's code into a session, and answers its key.
func (c *Console) enter(w http.ResponseWriter, r *http.Request) {
	if !c.entries.spend(field(r, "code")) {
		http.Error(w, t(r.Context(), "That link has been used, or has expired.", "该链接已被使用或已过期。"), http.StatusUnauthorized)
		return
	}
	session := fmt.Sprint(time.Now().Add(sessionLife).Unix(), "-", rand.Text())
	http.SetCookie(w, &http.Cookie{
		Name: c.cookieName(), Value: session + "." + c.sign("cookie", session), Path: Path,
		MaxAge: int(sessionLife.Seconds()), HttpOnly: true, SameSite: http.SameSiteStrictMode,
	})
	w.Header().Set("Content-Type", "text/plain")
	_, _ = io.WriteString(w, c.sign("key", session)) // the browser has gone
}

func (c *Console) signedIn(r *http.Request) bool {
	cookie, err := r.Cookie(c.cookieName())
	if err != nil {
		return false
	}
	session, signature, _ := strings.Cut(cookie.Value, ".")
	lapses, _, _ := strings.Cut(session, "-")
	seconds, _ := strconv.ParseInt(lapses, 10, 64) // what is no number has lapsed
	signed := func(purpose, given string) bool { return hmac.Equal([]byte(given), []byte(c.sign(purpose, session))) }
	return time.Now().Unix() < seconds && signed("cookie", signature) && (r.Method == http.MethodGet || signed("key", r.Header.Get(keyHeader)))
}

// cookieName differs between homes, whose servers share the host's cookies.
func (c *Console) cookieName() string { return "outrigger-" + c.sign("name", "")[:8] }

func (c *Console) sign(purpose, session string) string {
	mac := hmac.New(sha256.New, []byte(c.app.State().Access.Console))
	mac.Write([]byte(purpose + " " + session))
	return base64.RawURLEncoding.EncodeToString(mac.Sum(nil))
}
