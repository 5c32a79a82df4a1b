package route

// Preference returns the built-in order of "auto": patterns over routes, best
// first. It is a judgement of model families' ability as coding agents, from
// their size and generation, and not a measurement. docs/routing.md prints it.
func Preference() []string {
	return []string{
		"*kimi-k3*", "*glm-5.3", "*glm-5.3:*", "*deepseek-v4-pro*", "*glm-5.2*", "*kimi-k2.7*", "*grok-4*",
		"*gemini-3*pro*", "*kimi-k2*", "*glm-5*", "*deepseek-v4*", "*minimax-m*", "*gemini-3*flash",
		"*qwen3*coder*", "*nemotron-3-ultra*", "*deepseek-v3*", "*mimo-v2*", "*step-3*", "*laguna-s*",
		"*devstral*", "*qwen*3.8*", "*glm-4*", "*gpt-oss-120b*", "*nemotron-3-super*", "kilo/kilo-auto/free",
		"*code*:free", "*gemini*flash*", "*agnes*", "*sensenova-6*", "*qwen3*", "*gemma-4*",
	}
}

// FastPreference returns the built-in order of "auto-fast". It starts with models
// that "auto" wants least, so that small calls spare the allowances of the best.
func FastPreference() []string {
	return []string{
		"*flash-lite*", "*gpt-oss-20b*", "*lightning*", "*instant*", "*gemma-4*", "*laguna-xs*",
		"*-mini", "*-mini-*", "*-mini:*", "*small*", "*nano*", "*flash*",
	}
}

// specialists returns patterns for models that speak a chat protocol but only
// classify or translate. "auto" leaves them out unless the user's list names them.
func specialists() []string {
	return []string{"*guard*", "*content-safety*", "*moderation*", "*reward*", "*-translate*", "*ocr*"}
}
