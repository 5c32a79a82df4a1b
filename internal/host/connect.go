package host

// A Connection is how a host is attached lastingly: what `outrigger connect`
// shows and does, and `disconnect` undoes.
type Connection struct {
	Edits    []Edit
	Files    []File     // ours alone: written first, and removed on disconnecting
	Commands [][]string // run last, in order
	Undo     [][]string // run on disconnecting
	Print    string     // what --print shows, for those who would rather paste it in
	Notes    []string   // for the user, afterwards
}

// An Edit sets one key in one of the user's files, which is TOML if its name ends
// in .toml and otherwise JSON, with or without comments.
type Edit struct {
	File  string
	Path  []string
	Value any
	// Item makes Value one item of the array at Path, beside the user's own.
	Item bool
	// Strict means that the host would reject a comment or trailing comma in File.
	Strict bool
}
