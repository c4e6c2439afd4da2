package engine

import (
	"errors"
	"fmt"
	"slices"

	"belfry/internal/store"
	"belfry/internal/trigger"
)

// ErrNotLive is the error of a batch whose ByHand.IfLive version has been replaced, or whose flow has been deleted.
var ErrNotLive = errors.New("the version is no longer live")

// liveVersions returns, by flow, the live version of the flows that need it checked, and keeps it so until the transaction ends.
func (c *Change) liveVersions(submissions []*submission) (map[int64]int64, error) {
	var flowIDs, versionIDs []int64
	for _, s := range submissions {
		if byHand := s.batch.ByHand; byHand != nil && byHand.IfLive && !slices.Contains(versionIDs, byHand.Version.ID) {
			flowIDs = append(flowIDs, s.batch.FlowID)
			versionIDs = append(versionIDs, byHand.Version.ID)
		}
	}
	if flowIDs == nil {
		return nil, nil
	}
	live, err := c.tx.ShareLiveVersions(flowIDs)
	if err != nil {
		return nil, err
	}
	return live, c.loadVersions(versionIDs)
}

// versionByHand reads a version that a person runs, unless the transaction has it already.
func (c *Change) versionByHand(row *store.Version) *version {
	if v := c.versions[row.ID]; v != nil && v.err == nil {
		return v
	}
	return readVersion(row)
}

// audit logs the new runs of the batches that ask for that.
func (c *Change) audit(submissions []*submission) error {
	var entries []*store.AuditEntry
	for _, s := range submissions {
		byHand := s.batch.ByHand
		if byHand == nil || byHand.Audit.Action == "" {
			continue
		}
		for _, receipt := range s.receipts {
			if receipt.Row != nil && !receipt.Duplicate {
				entries = append(entries, &store.AuditEntry{
					At: c.now, Actor: byHand.Actor, Action: byHand.Audit.Action, Subject: byHand.Audit.Subject, Detail: fmt.Sprintf("run %d", receipt.Row.ID),
				})
			}
		}
	}
	return c.tx.AuditAll(entries)
}

// lockTriggerless has servers take turns with a flow that has no trigger to lock, where the order matters.
// So no key is stored twice, and no run joins a lock's line ahead of one that has already left it.
func (b *submitter) lockTriggerless(submissions []*submission) error {
	var flowIDs []int64
	for _, s := range submissions {
		id := s.batch.FlowID
		if slices.Contains(flowIDs, id) || !b.needsOrder(s.batch) {
			continue
		}
		if !slices.ContainsFunc(b.triggers, func(t *store.Trigger) bool { return t.FlowID == id }) {
			flowIDs = append(flowIDs, id)
		}
	}
	return b.tx.LockKeys(flowIDs)
}

func (b *submitter) needsOrder(batch trigger.Batch) bool {
	if slices.ContainsFunc(batch.Requests, func(request trigger.Request) bool { return request.Key != "" }) {
		return true
	}
	v := b.versionFor(batch, nil)
	return v != nil && v.lock.name != ""
}
