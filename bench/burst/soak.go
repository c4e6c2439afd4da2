package main

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"time"

	"belfry/internal/store"
)

func soak(ctx context.Context, o options) error {
	receiver := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer receiver.Close()
	cluster, err := newCluster(ctx, o, o.cron(), receiver.URL)
	if err != nil {
		return err
	}
	defer cluster.stop()
	const samples = 10
	for began, i := time.Now(), 1; i <= samples; i++ {
		for next := began.Add(o.soak / samples * time.Duration(i)); time.Now().Before(next); time.Sleep(2 * time.Second) {
			if _, err := get(ctx, http.DefaultClient, cluster.urls[0]+"/runs", cluster.token); err != nil {
				return err
			}
		}
		now, err := cluster.usage(ctx)
		if err != nil {
			return err
		}
		fmt.Fprintf(os.Stdout, "soak      after=%v memory_mib=%.0f goroutines=%.0f files=%.0f database_mib=%d wal_mib=%d\n", time.Since(began).Round(time.Minute),
			now.memoryMiB, now.goroutines, now.files, cluster.mebibytes(store.FileName), cluster.mebibytes(store.FileName+"-wal"))
	}
	return nil
}

func (c *cluster) mebibytes(name string) int64 {
	info, err := os.Stat(filepath.Join(c.dir, name))
	if err != nil {
		return 0
	}
	return info.Size() >> 20
}
