package capacity

import (
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"
	"time"
)

// burstGarbage is how much later the next cycle comes. If one does come while the collector is eased, the margin grows with the live heap.
const burstGarbage = 96 << 20

// eased is global because the collector is.
var eased atomic.Bool

// EaseCollector puts garbage collection off for a while, as a cycle amid a burst delays every run behind it.
// The process's memory limit still holds. A call while the collector is eased does nothing.
func EaseCollector(d time.Duration) {
	if eased.Swap(true) {
		return
	}
	samples := []metrics.Sample{{Name: "/gc/gogc:percent"}, {Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/stack:bytes"}}
	metrics.Read(samples)
	usual := int(samples[0].Value.Uint64())
	if usual < 0 {
		return // GOGC=off
	}
	// The collector counts a smaller heap as 4 MiB.
	live := max(samples[1].Value.Uint64()+samples[2].Value.Uint64(), 4<<20)
	debug.SetGCPercent(usual + int(100*burstGarbage/live))
	time.AfterFunc(d, func() {
		debug.SetGCPercent(usual)
		eased.Store(false)
	})
}
