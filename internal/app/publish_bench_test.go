package app_test

import (
	"fmt"
	"testing"

	"belfry/internal/apptest"
)

func BenchmarkSaveAndPublish(b *testing.B) {
	a := apptest.New(b)
	for i := 0; b.Loop(); i++ {
		apptest.Publish(b, a, fmt.Sprint("flow-", i), settingFlow("{kind: days}"))
	}
}
