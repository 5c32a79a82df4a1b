package admin

// OpConsole takes an [Entry], and answers an address of the console.
const OpConsole = "console"

// An Entry asks for a way into the console. Without Frame or SignOut, the answer
// is a link that signs one browser in.
type Entry struct {
	Folder  string // a project for the pages to offer
	Frame   string // let the pages on this loopback port show the console in a frame
	SignOut bool   // end every browser's session
}
