package server

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// roomyHeap is the size up to which the collector may let the heap double.
const roomyHeap = 280 << 20

// boundHeap makes the collector work harder on a large heap, which here is mostly
// prompts that will soon be sent. A fixed limit would have it run without pause
// once that much was really in use, so the limit follows what is live.
func boundHeap() {
	if os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetMemoryLimit(max(roomyHeap, int64(live[0].Value.Uint64()/3*4)))
	// Garbage with a cleanup, which calls this again after the next collection.
	runtime.AddCleanup(new([64]byte), func(struct{}) { boundHeap() }, struct{}{})
}
