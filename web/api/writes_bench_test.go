package api_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"belfry/internal/auth"
	"belfry/web/webtest"
)

func BenchmarkCreateAndPublish(b *testing.B) {
	const document = `{"name": "Flow", "triggers": [{"id": "t", "rules": [{"kind": "cron", "expr": "0 0 29 2 *"}]}],
		"steps": [{"id": "call", "http": {"url": "http://127.0.0.1/"}}]}`
	admin := webtest.New(b).As(auth.Admin)
	for i := 0; b.Loop(); i++ {
		path := fmt.Sprint("/api/v1/flows/flow-", i)
		admin.Do(http.MethodPut, path, "application/json", strings.NewReader(document))
		admin.Do(http.MethodPost, path+"/publish", "application/json", nil).Want(http.StatusOK)
	}
}
