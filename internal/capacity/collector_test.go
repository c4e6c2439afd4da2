package capacity

import (
	"runtime"
	"runtime/metrics"
	"testing"
	"testing/synctest"
	"time"
)

func readMetric(name string) uint64 {
	sample := []metrics.Sample{{Name: name}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

func TestTheCollectorIsEasedByABoundedAmountAndThenAsBefore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		runtime.GC()
		usual := readMetric("/gc/gogc:percent")
		before := readMetric("/gc/heap/goal:bytes")
		for range 2 {
			EaseCollector(time.Second)
			EaseCollector(time.Hour)
			if goal := readMetric("/gc/heap/goal:bytes"); goal < before+burstGarbage/2 || goal > before+2*burstGarbage {
				t.Errorf("the heap's goal went from %d to %d", before, goal)
			}
			time.Sleep(time.Second)
			synctest.Wait()
			if got := readMetric("/gc/gogc:percent"); got != usual {
				t.Fatalf("GOGC was %d, and is left at %d", usual, got)
			}
		}
	})
}
