package route

import (
	"net/http"
	"testing"
	"time"

	"pgregory.net/rapid"

	"outrigger/internal/gateway/wire"
)

var noon = time.Date(2027, 1, 2, 12, 0, 0, 0, time.UTC)

func classified(providerName string, status int, body string, h http.Header) *failure {
	res := &Result{Err: &wire.Refusal{Status: status, Body: body}, Header: h}
	return classify(providerName, res, noon, func(s string) string { return s })
}

// The shapes are the providers'; words that their documents leave open are made up.
var refusals = []struct {
	provider string
	status   int
	body     string
	want     cause
}{
	{"kilo", 429, `{"error":"Rate limit exceeded","message":"Free model usage limit reached. Try later."}`, spent},
	{"kilo", 401, `{"error":{"code":"PROMOTION_MODEL_LIMIT_REACHED","message":"Sign up"}}`, spent},
	{"kilo", 401, `{"error":{"code":"PAID_MODEL_AUTH_REQUIRED"}}`, locked},
	{"kilo", 402, `{"error":{"message":"no funds","code":402}}`, noBalance},
	{"kilo", 403, `{"error":{"message":"policy","code":403}}`, locked},
	{"kilo", 429, `{"error":{"message":"Provider returned error","metadata":{"raw":"x is temporarily rate-limited upstream"}}}`, serverError},
	{"kilo", 400, `{"error":{"message":"This request exceeds the model's context window","code":400}}`, overflow},
	{"tavily", 432, `{"detail":{"error":"This request exceeds your plan's set usage limit."}}`, spent},
	{"team", 403, `{"error":{"message":"p/m is over budget ($0.3000 is left of the person's daily budget, and the request may cost $0.6271). Ask whoever runs this gateway to raise the budget."}}`, withheld},
	{"opencode", 403, `{"type":"error","error":{"type":"FreeTierError"}}`, closedTier},
	{"opencode", 401, `{"type":"error","error":{"type":"AuthError"}}`, badKey},
	{"opencode", 401, `{"type":"error","error":{"type":"CreditsError"}}`, noBalance},
	{"opencode", 401, `{"type":"error","error":{"type":"MonthlyLimitError"}}`, spent},
	{"opencode", 401, `{"type":"error","error":{"type":"UserLimitError"}}`, spent},
	{"opencode", 401, `{"type":"error","error":{"type":"ModelError"}}`, unknownModel},
	{"opencode", 403, `{"type":"error","error":{"type":"RegionError"}}`, locked},
	{"opencode", 429, `{"type":"error","error":{"type":"RateLimitError"}}`, rateLimited},
	{"opencode", 429, `{"type":"error","error":{"type":"FreeUsageLimitError"}}`, spent},
	{"opencode", 429, `{"type":"error","error":{"type":"GoUsageLimitError"}}`, spent},
	{"opencode", 429, `{"type":"error","error":{"type":"BlackUsageLimitError"}}`, spent},
	{"opencode-go", 400, `{"type":"error","error":{"type":"MissingSessionID"}}`, invalid},
	{"nvidia", 429, `{"status":429,"title":"Too Many Requests"}`, rateLimited},
	{"nvidia", 403, `{"status":403,"title":"Forbidden","detail":"Authorization failed"}`, badKey},
	{"nvidia", 404, `{"status":404,"detail":"Function 'x': Not found for account 'y'"}`, unknownModel},
	{"sensenova", 429, `{"error":{"message":"FREE_QUOTA_EXHAUSTED","code":"8"}}`, spent},
	{"sensenova", 403, `{"error":{"details":[{"reason":"FREE_QUOTA_EXHAUSTED"}]}}`, spent},
	{"sensenova", 404, `{"error":{"message":"x","type":"not_found_error","code":"5"}}`, unknownModel},
	{"agnes", 520, `<html><body>insufficient balance of load</body></html>`, serverError},
	{"cline", 0, `{"choices":[{"finish_reason":"error","error":{"code":"context_length_exceeded"}}]}`, overflow},
	{"cline", 0, `{"choices":[{"finish_reason":"error","error":{"code":"rate_limit"}}]}`, rateLimited},
	{"groq", 413, `{"error":{"message":"Request too large for model x on tokens per minute (TPM): Limit 8000, Requested 12000","code":"rate_limit_exceeded"}}`, overflow},
	{"groq", 429, `{"error":{"message":"Rate limit reached for model x on requests per day (RPD)","code":"rate_limit_exceeded"}}`, spent},
	{"groq", 0, `{"x_groq":{"error":"over capacity"}}`, serverError},
	{"groq", 400, `{"error":{"message":"Please reduce the length of the messages or completion."}}`, overflow},
	{"zai", 400, `{"error":{"code":"1002","message":"x"}}`, badKey},
	{"other", 429, `{"error":{"code":"1002","message":"x"}}`, rateLimited},
	{"zai", 429, `{"error":{"code":"1113","message":"x"}}`, noBalance},
	{"zai", 400, `{"error":{"code":"1301","message":"x"}}`, invalid},
	{"zai", 429, `{"error":{"code":"1302","message":"x"}}`, rateLimited},
	{"zai", 429, `{"error":{"code":"1308","message":"x"}}`, spent},
	{"zai", 429, `{"error":{"code":1310,"message":"x"}}`, spent},
	{"zai", 400, `{"error":{"code":"1261","message":"x"}}`, overflow},
	{"openrouter", 0, `{"error":{"code":402,"message":"x"}}`, noBalance},
	{"openrouter", 429, `{"error":{"message":"Rate limit exceeded: free-models-per-day"}}`, spent},
	{"openrouter", 403, `{"error":{"message":"Your input was flagged"}}`, invalid},
	{"gemini", 400, `[{"error":{"code":400,"status":"INVALID_ARGUMENT","details":[{"reason":"API_KEY_INVALID"}]}}]`, badKey},
	{"gemini", 429, `[{"error":{"status":"RESOURCE_EXHAUSTED","details":[{"violations":[{"quotaId":"GenerateRequestsPerDayPerProjectPerModel-FreeTier"}]}]}}]`, spent},
	{"gemini", 400, `[{"error":{"message":"Corrupted thought signature."}}]`, badSignature},
	{"cloudflare", 429, `{"errors":[{"code":3036,"message":"x"}]}`, spent},
	{"cloudflare", 429, `{"errors":[{"code":3040,"message":"x"}]}`, serverError},
	{"cloudflare", 413, `{"errors":[{"code":3006,"message":"x"}]}`, overflow},
	{"siliconflow", 403, `{"code":30001,"message":"x"}`, noBalance},
	{"moonshot", 429, `{"error":{"type":"exceeded_current_quota_error","message":"Your account is suspended due to insufficient balance"}}`, noBalance},
	{"moonshot", 400, `{"error":{"message":"Input token length too long"}}`, overflow},
	{"openai", 0, `{"type":"response.failed","response":{"instructions":"prompt is too long","error":{"code":"insufficient_quota"}}}`, noBalance},
	{"openai", 400, `{"error":{"message":"Your input exceeds the context window of this model."}}`, overflow},
	{"openai", 400, `{"error":{"code":"invalid_encrypted_content"}}`, badSignature},
	{"openai", 401, `{"error":{"code":"account_deactivated"}}`, suspended},
	{"anthropic", 400, `{"type":"error","error":{"type":"invalid_request_error","message":"Your credit balance is too low"}}`, noBalance},
	{"anthropic", 0, `{"type":"error","error":{"type":"overloaded_error"}}`, serverError},
	{"anthropic", 0, `{"type":"error","error":{"type":"authentication_error"}}`, badKey},
	{"anthropic", 0, `{"type":"error","error":{"type":"billing_error"}}`, noBalance},
	{"anthropic", 0, `{"type":"error","error":{"type":"rate_limit_error"}}`, rateLimited},
	{"lmstudio", 400, `{"error":"The number of tokens to keep is greater than the context length"}`, overflow},
	{"cerebras", 400, ``, overflow},
	{"other", 400, ``, invalid},
	{"other", 400, `{"error":{"message":"bad input: 'my account has been suspended, 5 per day'"}}`, invalid},
	{"other", 308, ``, unknownModel},
}

func TestEveryKnownRefusalIsClassified(t *testing.T) {
	for _, r := range refusals {
		if got := classified(r.provider, r.status, r.body, http.Header{}).cause; got != r.want {
			t.Errorf("%s %d %s: got %s, want %s", r.provider, r.status, r.body, got, r.want)
		}
	}
}

func TestAnOverflowsFiguresAreRead(t *testing.T) {
	for body, want := range map[string][2]int{
		`prompt is too long: 210,000 tokens > 200,000 maximum`:                                                                     {210000, 200000},
		"input length and `max_tokens` exceed context limit: 190000 + 20000 > 200000":                                              {190000, 200000},
		`The input token count (1200000) exceeds the maximum number of tokens allowed (1048576).`:                                  {1200000, 1048576},
		`maximum context length is 8000 tokens. However, you requested about 9500 tokens (7500 of text input, 2000 in the output)`: {7500, 8000},
		`Prompt contains 40000 tokens, too large for model with 32768 maximum context length`:                                      {40000, 32768},
		`Your request exceeded model token limit: 131072`:                                                                          {0, 131072},
		`{"error":{"type":"exceed_context_size_error","n_prompt_tokens":700,"n_ctx":512}}`:                                         {700, 512},
		`request (700 tokens) exceeds the available context size (512 tokens)`:                                                     {700, 512},
		`prompt is too long: 99999999999999999999 tokens > 1 maximum`:                                                              {0, 1},
	} {
		if f := classified("", 400, body, http.Header{}); f.cause != overflow || [2]int{f.tokens, f.window} != want {
			t.Errorf("%s: got %s, %d of %d", body, f.cause, f.tokens, f.window)
		}
	}
}

func TestEveryFormOfResetHintIsRead(t *testing.T) {
	for _, hint := range []struct{ header, value, body string }{
		{"Retry-After", "90", ""},
		{"Retry-After", "Sat, 02 Jan 2027 12:01:30 GMT", ""},
		{"Retry-After-Ms", "90000", ""},
		{"Retry-After", "NaN", `{"error":{"details":[{"retryDelay":"90s"}]}}`},
		{"Retry-After", "-5", `{"error":{"metadata":{"headers":{"X-RateLimit-Reset":"1798891290000"}}}}`},
		{"Retry-After", "1e300", `Please try again in 1m30.0s. Need more?`},
		{"Retry-After", "soon", `retry after 90 seconds`},
		{"Retry-After", "", `{"error":{"code":"1308","message":"Your limit will reset at 2027-01-02 20:01:30"}}`},
		{"Retry-After", "", `{"error":{"code":"1308","message":"您的限额将在 2027-01-02 20:01:30 重置。"}}`},
	} {
		if got := classified("", 429, hint.body, http.Header{hint.header: {hint.value}}).comeBack; got.Sub(noon) != 90*time.Second {
			t.Errorf("%v: got %v", hint, got)
		}
	}
}

func FuzzClassify(f *testing.F) {
	for _, r := range refusals {
		f.Add(r.status, r.body, "7")
	}
	f.Fuzz(func(t *testing.T, status int, body, retryAfter string) {
		got := classified("zai", status, body, http.Header{"Retry-After": {retryAfter}})
		if got.cause == "" || got.tokens < 0 || got.window < 0 || len(got.words) > 510 || !got.comeBack.IsZero() && got.comeBack.Before(noon) {
			t.Fatalf("got %+v", got)
		}
	})
}

func TestCalendarPeriods(t *testing.T) {
	zone, err := time.LoadLocation("America/Los_Angeles")
	if err != nil {
		t.Fatal(err)
	}
	now := time.Date(2027, 3, 14, 0, 30, 0, 0, zone) // a Sunday of 23 hours
	for period, want := range map[time.Duration]string{
		time.Minute: "03-14 00:31", time.Hour: "03-14 01:00", day: "03-15 00:00", 7 * day: "03-15 00:00", 30 * day: "04-01 00:00",
	} {
		if got := nextReset(now, period, zone).In(zone).Format("01-02 15:04"); got != want {
			t.Errorf("%v: got %s, want %s", period, got, want)
		}
	}
}

func TestARollingAllowanceIsNeverExceededNorIdleForLong(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a := allowance{measure: measure{Seconds: rapid.Int64Range(1, 86400).Draw(t, "seconds")}, most: rapid.IntRange(1, 10).Draw(t, "most"), owner: &record{}}
		now, sent := noon, []time.Time{}
		for range 50 {
			now = now.Add(time.Duration(rapid.Int64Range(0, int64(a.period()/4)).Draw(t, "gap")))
			opens := a.opens("", 0, now)
			now = later(now, opens)
			if len(sent) >= a.most {
				age := now.Sub(sent[len(sent)-a.most])
				if age <= a.period() || !opens.IsZero() && age > a.period()*106/100 {
					t.Fatalf("sent %v after the oldest in the window", age)
				}
			}
			a.count("", 1, now, now)
			sent = append(sent, now)
		}
	})
}
