package provider

// A Vendor has a free tier that only its own program may use, so it has no preset
// for that tier. The way to it is that program, unmodified, under the user's sign-in.
type Vendor struct {
	Title  string
	Engine string // the engine that runs its own agent; empty if it has none
	Paid   string // the preset for its paid keys, if it has one
}

// Vendors lists them.
func Vendors() []Vendor {
	return []Vendor{
		{"OpenCode", "opencode", "opencode"},
		{"Cline", "cline", "cline"},
		{"Qoder", "qoder", ""},
		{"TRAE", "trae", ""},
		{"CodeBuddy / WorkBuddy", "codebuddy", ""},
		{"Freebuff / Codebuff", "codebuff", ""},
		{"ZCode", "", "zai"},
	}
}
