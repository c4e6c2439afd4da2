package web_test

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"testing"

	"belfry/internal/apptest"
	"belfry/internal/store"
	"belfry/internal/store/storetest"
)

const stuckHook = "name: Hook\ntriggers: [{id: in, webhook: {}, overlap: %s}]\nsteps: [{id: rest, wait: {for: 1h}}]"

// noiseJSON is a string of about so many bytes that does not compress.
func noiseJSON(bytes int) string {
	noise := make([]byte, bytes/2-1)
	_, _ = rand.Read(noise)
	return fmt.Sprintf(`"%x"`, noise)
}

func TestTheBodyOfADeliveryThatNeverRanIsWithinTheStorageBudget(t *testing.T) {
	for _, overlap := range []string{"skip", "replace"} {
		t.Run(overlap, func(t *testing.T) {
			eachHook(t, func(h hook) {
				apptest.Publish(h.t, h.App, "f", fmt.Sprintf(stuckHook, overlap))
				url := h.trigger().URL
				postJSON(h.sender, url, "1").Want(202)
				oldest := postJSON(h.sender, url, noiseJSON(900_000)).Want(202)
				for range 2 {
					postJSON(h.sender, url, noiseJSON(900_000)).Want(202)
				}
				sendJSON(h.admin, http.MethodPut, "/storage", `{"budget": 1048576}`).Want(200)
				h.awaitRun(oldest, `"details_dropped":{`)
				h.admin.Get(h.runPath(oldest)).Want(200, "storage budget")
				sendJSON(h.admin, http.MethodPost, h.runPath(oldest)+"/rerun", "").Want(409, "storage budget")
			})
		})
	}
}

func TestDeliveriesToAStuckFlowLeaveTheDiskToOthers(t *testing.T) {
	t.Parallel()
	storetest.EachDatabase(t, func(t *testing.T, options store.Options) {
		if options.URL == "" {
			t.Skip("only PostgreSQL can be told that its disk is small")
		}
		s := newStorageSite(t, options)
		s.call(http.MethodPut, "/storage", fmt.Sprintf(`{"disk_size": %d}`, s.storage().Database+1<<20)).Want(200)
		apptest.Eventually(t, "the disk is short", func() bool { return s.App.DiskWarning() != "" })
		h := hook{Site: s.Site, t: t, admin: s.admin, sender: s.Stranger()}
		apptest.Publish(t, h.App, "f", fmt.Sprintf(stuckHook, "allow"))
		url := h.trigger().URL
		first := postJSON(h.sender.With("Idempotency-Key", "first"), url, noiseJSON(900_000)).Want(202)
		second := postJSON(h.sender, url, noiseJSON(900_000)).Want(202)
		postJSON(h.sender, url, "3").Want(429, "have yet to end")
		postJSON(h.sender.With("Idempotency-Key", "first"), url, "1").Want(202, `"duplicate":true`)

		sendJSON(h.admin, http.MethodPost, h.runPath(first)+"/cancel", "").Want(200)
		sendJSON(h.admin, http.MethodPost, h.runPath(second)+"/cancel", "").Want(200)
		apptest.Eventually(t, "deliveries are taken again", func() bool { return postJSON(h.sender, url, "4").Status == 202 })
	})
}
