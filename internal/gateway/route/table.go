package route

import (
	"slices"
	"strings"
	"sync"
	"time"
)

// A rule recognises one kind of refusal. Every field that is set must match; in a
// list, any entry may. Codes and phrases are in lower case.
type rule struct {
	cause    cause
	provider []string
	statuses []int // 0 is an error inside a reply
	codes    []string
	phrases  []string // "a…b" matches a, then b

	// For a spent allowance: its period if the wording gives that away, and the
	// zone at whose midnight it resets whatever the provider's hint says.
	per  time.Duration
	zone string
}

// failureTable is the one place where providers' wording is interpreted. The
// first match wins: specific codes, then messages, then general codes and
// statuses. A message may quote the prompt, so a phrase counts only under the
// statuses that it comes with.
var failureTable = sync.OnceValue(func() []rule {
	type s = []string
	var (
		aboutRequest = []int{0, 400, 413, 422, 500}
		aboutAccount = []int{401, 402, 403}
		aboutLimits  = []int{0, 402, 403, 429}
	)
	return []rule{
		{cause: overflow, codes: s{"context_length_exceeded", "exceed_context_size_error", "request_too_large", "1261", "3006"}},
		{cause: badSignature, codes: s{"invalid_encrypted_content"}},
		{cause: suspended, codes: s{"account_deactivated", "account_suspended", "access_terminated", "consumer_suspended", "organization_restricted"}},
		{cause: closedTier, codes: s{"freetiererror", "free_mode_cli_required", "11128", "11140"}},
		{cause: noBalance, codes: s{"creditserror", "insufficient_quota", "exceeded_current_quota_error", "billing_error", "1113", "30001"}},
		{cause: spent, codes: s{"promotion_model_limit_reached"}, per: day},
		{cause: spent, codes: s{"3036"}, per: day, zone: "UTC"},
		{cause: spent, codes: s{
			"monthlylimiterror", "userlimiterror", "freeusagelimiterror", "gousagelimiterror", "blackusagelimiterror",
			"free_quota_exhausted", "1308", "1310",
		}},
		{cause: rateLimited, codes: s{"1302"}},
		{cause: serverError, codes: s{"overloaded_error", "3040"}},
		{cause: locked, codes: s{"paid_model_auth_required", "regionerror", "unsupported_country_region_territory"}},
		{cause: unknownModel, codes: s{"modelerror", "model_not_found", "model_decommissioned"}},
		{cause: badKey, codes: s{"api_key_invalid", "invalid_api_key", "autherror"}},
		{cause: badKey, provider: s{"zai"}, codes: s{"1000", "1001", "1002", "1003", "1004"}},
		{cause: invalid, codes: s{"missingsessionid", "content_filter", "content_policy_violation", "1301"}},

		{cause: withheld, statuses: []int{403}, phrases: s{askTheKeeper}},
		{cause: overflow, statuses: []int{413, 429}, phrases: s{"request too large for"}},
		{cause: overflow, statuses: aboutRequest, phrases: s{
			"prompt is too long", "exceeds the context window", "exceeds the model's context window",
			"maximum context length is", "input token count…exceeds the maximum", "reduce the length of the messages",
			"too large for model with", "exceeded model token limit", "input token length too long",
			"greater than the context length", "exceeds the available context size", "exceed context limit",
			"context_length_exceeded",
		}},
		{cause: badSignature, statuses: aboutRequest, phrases: s{
			"signature…thinking", "thinking…signature", "thought signature", "thought_signature",
			"encrypted content", "encrypted_content", "redacted_thinking",
		}},
		{cause: suspended, statuses: aboutAccount, phrases: s{
			"account has been suspended", "account is suspended", "account suspended", "account has been banned",
			"account is banned", "account has been deactivated", "account has been disabled",
		}},
		{cause: noBalance, statuses: []int{0, 400, 402, 403, 429}, phrases: s{"credit balance is too low", "insufficient balance", "insufficient credits"}},
		{cause: serverError, statuses: aboutLimits, phrases: s{"rate-limited upstream", "overloaded"}},
		{cause: spent, statuses: aboutLimits, phrases: s{"perdayperproject"}, per: day, zone: "America/Los_Angeles"},
		{cause: spent, statuses: aboutLimits, phrases: s{"per-day", "per day", "daily limit", "daily quota"}, per: day},
		{cause: spent, statuses: aboutLimits, phrases: s{"free-models-per-min"}, per: time.Minute},
		{cause: spent, phrases: s{"free_quota_exhausted"}, statuses: append([]int{400}, aboutLimits...)},
		{cause: spent, statuses: aboutLimits, phrases: s{"usage limit reached", "quota exhausted"}},
		{cause: badKey, statuses: []int{400, 403}, phrases: s{"authorization failed", "api key not valid"}},
		{cause: invalid, statuses: []int{403}, phrases: s{"flagged", "moderation"}},
		{cause: overflow, provider: s{"cerebras", "ollama"}, statuses: []int{400}, phrases: s{noMessage}},

		{cause: badKey, statuses: []int{401}},
		{cause: noBalance, statuses: []int{402}},
		{cause: locked, statuses: []int{403, 451}},
		{cause: unknownModel, statuses: []int{301, 302, 303, 307, 308, 404, 405, 410}},
		{cause: overflow, statuses: []int{413}},
		{cause: rateLimited, statuses: []int{429}},
		{cause: spent, statuses: []int{432, 433}}, // Tavily's, for the limits of a plan
		{cause: rateLimited, codes: s{"rate_limit", "rate_limit_error", "rate_limit_exceeded", "ratelimiterror", "resource_exhausted"}},
		{cause: badKey, codes: s{"authentication_error"}},
		{cause: locked, codes: s{"permission_error"}},
		{cause: unknownModel, codes: s{"not_found_error"}},
		{cause: invalid, statuses: []int{400, 406, 415, 422}},
		{cause: invalid, statuses: []int{0}, codes: s{"invalid_request_error", "invalid_prompt"}},
		{cause: rateLimited, statuses: []int{0}, phrases: s{"rate limit", "too many requests"}},
	}
})

// lookUp finds the rule for a refusal. What no rule knows is a server error.
func lookUp(providerName string, w *wording) rule {
	hasCode := func(code string) bool { return slices.Contains(w.codes, code) }
	for _, r := range failureTable() {
		if (r.provider == nil || slices.Contains(r.provider, providerName)) &&
			(r.statuses == nil || slices.Contains(r.statuses, w.status)) &&
			(r.codes == nil || slices.ContainsFunc(r.codes, hasCode)) &&
			(r.phrases == nil || slices.ContainsFunc(r.phrases, w.says)) {
			return r
		}
	}
	return rule{cause: serverError}
}

func (w *wording) says(phrase string) bool {
	rest := w.lower
	for part := range strings.SplitSeq(phrase, "…") {
		var found bool
		if _, rest, found = strings.Cut(rest, part); !found {
			return false
		}
	}
	return true
}
