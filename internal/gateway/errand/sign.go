package errand

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"time"
)

// signer returns how a contract takes its key, or nil if as a bearer token.
func signer(contract string) func(http.Header, string) {
	switch contract {
	case "gemini", "imagen":
		return func(h http.Header, key string) { h.Set("X-Goog-Api-Key", key) }
	case "brave":
		return func(h http.Header, key string) { h.Set("X-Subscription-Token", key) }
	case "vidu":
		return func(h http.Header, key string) { h.Set("Authorization", "Token "+key) }
	case "kling":
		return func(h http.Header, key string) { h.Set("Authorization", "Bearer "+klingToken(key, time.Now())) }
	}
	return nil
}

// klingToken makes a JWT of an older account's ACCESS:SECRET. A plain key is its own token.
func klingToken(key string, now time.Time) string {
	access, secret, pair := strings.Cut(key, ":")
	if !pair {
		return key
	}
	encode := base64.RawURLEncoding.EncodeToString
	claims := encode([]byte(`{"alg":"HS256","typ":"JWT"}`)) + "." + encode(fmt.Appendf(nil, `{"iss":%q,"exp":%d,"nbf":%d}`, access, now.Unix()+1800, now.Unix()-5))
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(claims))
	return claims + "." + encode(mac.Sum(nil))
}

// Gemini returns the reference of one of a model's methods in Google's own protocol.
func (c *Call) Gemini(method string) string {
	return c.GeminiRoot() + "models/" + c.Model.ID + ":" + method
}

// GeminiRoot leads out of the folder that imitates OpenAI, if the base URL is that.
func (c *Call) GeminiRoot() string {
	if strings.HasSuffix(strings.TrimRight(c.BaseURL, "/"), "/openai") {
		return "../"
	}
	return ""
}
