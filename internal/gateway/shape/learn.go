package shape

import (
	"slices"
	"strings"

	"outrigger/internal/base/dialect"
	"outrigger/internal/base/llm"
	"outrigger/internal/base/pattern"
	"outrigger/internal/base/rawjson"
)

// No preset can know every server. When one refuses an optional part of a
// request by name, that is a quirk, and the request can go again without it.

// Suspect returns the quirk that explains why a route refused the shaped request
// sent, or zero if none that it lacks does.
func Suspect(sent *llm.Request, route Route, refusal string) dialect.Quirk {
	const enough = 1000 // some go on to quote the request
	text := strings.ToLower(refusal[:min(len(refusal), enough)])
	says := func(phrases ...string) bool { return pattern.Mentions(text, phrases...) }
	lacks := says("missing", "must be passed back", "is required")
	refuses := says("unsupported", "not support", "n't support", "unknown", "unrecognized", "unexpected", "not permitted",
		"not allowed", "extra_forbidden", "deprecated", "incompatible", "only support", "not a multimodal", "does not match any",
		"cannot be disabled")
	chat, reasons := route.Protocol == dialect.Chat, sent.Reason || sent.Effort != ""

	for _, rule := range []struct {
		quirk dialect.Quirk
		holds bool
	}{
		{dialect.ReasoningRequired, lacks && says("reasoning_content")},
		{dialect.ThoughtSignatures, lacks && chat && says("thought_signature")},
		{dialect.CompletionTokens, refuses && chat && sent.MaxOutput > 0 && says("max_completion_tokens")},
		{dialect.NoStreamOptions, refuses && chat && sent.Stream && says("stream_options")},
		{dialect.NoReasoningReplay, refuses && holds(sent, llm.ReasoningPart) && says("reasoning_content", "reasoning_details")},
		{dialect.NoParallelField, refuses && sent.Parallel != "" && says("parallel_tool_calls")},
		{dialect.NoForcedTool, refuses && forced(sent) && says("tool_choice")},
		{dialect.NoToolChoice, refuses && sent.Choice.Mode != "" && says("tool_choice")},
		{dialect.NoSampling, refuses && sent.Temperature+sent.TopP != "" && says("temperature", "top_p")},
		{dialect.AdaptiveThinking, refuses && route.Protocol == dialect.Messages && sent.Budget > 0 && says("adaptive")},
		{dialect.BudgetThinking, refuses && route.Protocol == dialect.Messages && reasons && sent.Budget == 0 && says("adaptive", "effort")},
		{dialect.NoEffort, refuses && (reasons && says("reasoning", "thinking", "effort") || says("encrypted content is not supported"))},
		{dialect.JSONObjectOnly, (refuses || says("unavailable")) && sent.Format.Schema != "" && says("json_schema", "response_format")},
		{dialect.SubsetSchemas, refuses && len(sent.Tools) > 0 && says("propertynames", "$ref", "$schema", "$comment", "additionalproperties")},
		{dialect.PlainTools, refuses && sent.RichTools && sent.RawTools != "" && says("tool", "defer_loading")},
		{dialect.TextOnly, refuses && (holds(sent, llm.ImagePart) || holds(sent, llm.FilePart)) && says("image", "vision", "multimodal", "file")},
		{dialect.KnownFieldsOnly, refuses && (sent.Betas != "" && says("beta") || sent.CacheKey != "" && says("prompt_cache_key") ||
			slices.ContainsFunc(sent.Extra, func(f rawjson.Field) bool { return says(strings.ToLower(string(f.Name))) }))},
	} {
		if rule.holds && !route.Quirks.Has(rule.quirk) {
			return rule.quirk
		}
	}
	return 0
}

func holds(req *llm.Request, kind llm.PartKind) bool {
	return slices.ContainsFunc(req.Messages, func(m llm.Message) bool { return m.Holds(kind) })
}

// Learn records the quirks with which a route has answered. They are kept for
// one conversation only, so that one odd request cannot change what others get.
func (s *Shaper) Learn(conversation, provider, model string, quirks dialect.Quirk) {
	s.learned.Put(hash(conversation, provider, model), quirks, share(0))
}

// Learned returns what [Shaper.Learn] recorded.
func (s *Shaper) Learned(conversation, provider, model string) dialect.Quirk {
	quirks, _ := s.learned.Get(hash(conversation, provider, model))
	return quirks
}
