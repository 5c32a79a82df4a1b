package shape

import (
	"cmp"
	"slices"
	"strconv"

	"outrigger/internal/base/dialect"
	"outrigger/internal/base/llm"
	"outrigger/internal/base/rawjson"
)

// shapeControls adjusts everything but the tools and the history.
func (j *job) shapeControls(out *llm.Request) {
	out.MaxOutput = j.MaxOutput
	j.shapeEffort(out)
	if j.Protocol == dialect.Messages {
		j.shapeThinking(out)
	}
	j.shapeChoice(out)
	j.shapeFormat(out)
	j.shapeCaching(out)
	if j.has(dialect.NoSampling) && (out.Temperature != "" || out.TopP != "") {
		j.note("temperature and top_p")
		out.Temperature, out.TopP = "", ""
	}
	if j.Free || out.Person != "" { // OpenRouter's fallback models and plugins are billed, past any budget
		out.Extra = without(out.Extra, "models", "plugins")
	}
	if out.Person != "" { // the team's money, which is counted at the usual price
		out.Extra = without(out.Extra, "service_tier", "speed")
	}
	if !j.extras {
		out.Betas = ""
	}
}

func (j *job) shapeEffort(out *llm.Request) {
	switch {
	case j.has(dialect.NoEffort):
		if out.Effort != "" || out.Reason {
			j.note("effort")
		}
		out.Effort = ""
		stopThinking(out)
	case out.Effort == "" && out.Reason && !j.native:
		out.Effort = effortFor(out.Budget)
	case j.native:
	case out.Effort == "xhigh" || out.Effort == "max": // the three levels between are everywhere
		out.Effort = "high"
	case out.Effort == "minimal":
		out.Effort = "low"
	}
}

func stopThinking(out *llm.Request) {
	out.Reason, out.Budget = false, 0
	out.Extra = without(out.Extra, "reasoning", "thinking", "context_management")
}

func without(fields []rawjson.Field, names ...llm.Text) []rawjson.Field {
	return slices.DeleteFunc(slices.Clone(fields), func(f rawjson.Field) bool { return f.In == "" && slices.Contains(names, f.Name) })
}

const (
	leastBudget  = 1024
	lowBudget    = 4096
	mediumBudget = 10_000
	highBudget   = 24_000
)

func effortFor(budget int) llm.Effort {
	switch {
	case budget > 0 && budget <= lowBudget:
		return "low"
	case budget < highBudget:
		return "medium"
	default:
		return "high"
	}
}

func budgetFor(effort llm.Effort) int {
	switch effort {
	case "minimal", "low":
		return lowBudget
	case "", "medium":
		return mediumBudget
	default:
		return highBudget
	}
}

// shapeThinking meets the conditions that Messages puts on thinking.
func (j *job) shapeThinking(out *llm.Request) {
	const usualOutput, mostOutput = 8192, 32_000 // the protocol requires a limit
	out.MaxOutput = cmp.Or(out.MaxOutput, min(j.Capacity, mostOutput), usualOutput)
	switch {
	case j.has(dialect.AdaptiveThinking) && out.Budget > 0:
		out.Effort, out.Budget = cmp.Or(out.Effort, effortFor(out.Budget)), 0
	case j.has(dialect.BudgetThinking) || !j.native && !j.has(dialect.AdaptiveThinking):
		if out.Reason {
			out.Budget = cmp.Or(out.Budget, min(budgetFor(out.Effort), max(out.MaxOutput/2, leastBudget)))
		}
		out.Effort = ""
	}
	if out.Budget >= out.MaxOutput {
		out.Budget = out.MaxOutput - 1
	}
	if out.Reason && (forced(out) && !j.native || out.Budget > 0 && (out.Budget < leastBudget || unthoughtCalls(out.Messages))) {
		j.note("thinking")
		stopThinking(out)
	}
	if temperature, _ := strconv.ParseFloat(string(out.Temperature), 64); !j.native {
		switch {
		case out.Reason:
			out.Temperature, out.TopP = "", ""
		case temperature > 1:
			out.Temperature, out.TopP = "1", ""
		case out.Temperature != "":
			out.TopP = "" // only one of the two is allowed
		}
	}
}

// unthoughtCalls reports whether the model is in the middle of a turn that began
// without thinking, as after a failover. Thinking cannot start midway.
func unthoughtCalls(messages []llm.Message) (unthought bool) {
	for _, m := range slices.Backward(messages) {
		if m.Role == llm.User && m.Parts[0].Kind != llm.ResultPart {
			break
		}
		if m.Role == llm.Assistant {
			unthought = m.Parts[0].Kind != llm.ReasoningPart
		}
	}
	return unthought
}

func forced(req *llm.Request) bool {
	return len(req.Tools) > 0 && (req.Choice.Mode == llm.ChooseAny || req.Choice.Mode == llm.ChooseNamed)
}

// shapeChoice says in words what the route cannot be told by tool_choice.
func (j *job) shapeChoice(out *llm.Request) {
	if j.has(dialect.NoToolChoice) || j.has(dialect.NoForcedTool) && forced(out) {
		switch {
		case out.Choice.Mode == llm.ChooseNone:
			out.Tools = nil
		case forced(out):
			j.note("tool_choice")
			tool := rawjson.Quote(cmp.Or(out.Choice.Name, "that fits best"))
			instruct(out, "Answer by calling the tool "+tool+".")
		}
		out.Choice = llm.Choice{}
	}
	if j.has(dialect.NoParallelField) {
		out.Parallel = ""
	} else if j.has(dialect.SingleToolCall) {
		out.Parallel = "false"
	}
}

func (j *job) shapeFormat(out *llm.Request) {
	f := &out.Format
	f.Schema = j.maskJSON(cleanSchema(f.Schema, j.Quirks))
	switch {
	case f.Schema != "" && j.has(dialect.JSONObjectOnly):
		j.note("json_schema")
		instruct(out, "Answer with one JSON object, and nothing else, that follows this schema: "+rawjson.Quote(string(f.Schema)))
		*f = llm.Format{JSON: true}
	case f.JSON && f.Schema == "" && j.Protocol == dialect.Messages:
		instruct(out, "Answer with one JSON object, and nothing else.")
	}
}

// instruct adds a sentence at the end, where it leaves the cached prefix alone.
func instruct(out *llm.Request, text llm.Text) {
	if last := len(out.Messages) - 1; last >= 0 && out.Messages[last].Role == llm.User {
		out.Messages[last].Parts = append(out.Messages[last].Parts, llm.Part{Text: text})
		return
	}
	out.Messages = append(out.Messages, llm.Message{Parts: []llm.Part{{Text: text}}})
}

func (j *job) shapeCaching(out *llm.Request) {
	switch {
	case j.extras && out.CacheKey != "":
	case j.has(dialect.CacheKey):
		out.CacheKey = strconv.FormatUint(hash(cmp.Or(out.CacheKey, out.Conversation)), 36)
	default:
		out.CacheKey = ""
	}
	// An agent whose protocol has no marks would pay in full for every turn.
	if j.takesCacheMarks() && j.in.Origin != dialect.Messages && len(out.Tools) > 0 && len(out.Messages) > 0 && !marked(out) {
		for _, m := range [...]llm.Message{out.Messages[0], out.Messages[len(out.Messages)-1]} {
			if last := &m.Parts[len(m.Parts)-1]; last.Kind != llm.ReasoningPart {
				last.Cache = `{"type":"ephemeral"}`
			}
		}
	}
}

func marked(req *llm.Request) bool {
	var isMarked func(llm.Part) bool
	isMarked = func(p llm.Part) bool { return p.Cache != "" || slices.ContainsFunc(p.Parts, isMarked) }
	return rawjson.Has(req.Extra, "cache_control") ||
		slices.ContainsFunc(req.Tools, func(t llm.Tool) bool { return t.Cache != "" }) ||
		slices.ContainsFunc(req.Messages, func(m llm.Message) bool { return slices.ContainsFunc(m.Parts, isMarked) })
}
