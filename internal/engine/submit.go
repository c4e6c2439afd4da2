package engine

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"unicode/utf8"

	"belfry/internal/ledger"
	"belfry/internal/store"
	"belfry/internal/trigger"
)

// ErrInvalidInput is the error of submitting a request whose Input is not JSON.
var ErrInvalidInput = errors.New("the input of a run must be JSON")

// Submit admits a batch, and returns a receipt for each of its requests.
// It returns store.ErrNotFound if the batch needs a live trigger and the flow has no such one.
func (c *Change) Submit(batch trigger.Batch) ([]trigger.Receipt, error) {
	s := &submission{batch: batch}
	if err := c.submit([]*submission{s}); err != nil {
		return nil, err
	}
	return s.receipts, s.refusal
}

// A submission is a batch with its answer.
type submission struct {
	batch    trigger.Batch
	receipts []trigger.Receipt
	// refusal is what is wrong with this batch alone. Nothing of it is then stored.
	refusal error
}

// submit admits batches in order, and writes them together. Its error is the database's.
func (c *Change) submit(submissions []*submission) error {
	_, err := c.submitAndClaim(submissions, false)
	return err
}

// submitAndClaim is submit that, with mayClaim, also returns the runs that it has claimed.
func (c *Change) submitAndClaim(submissions []*submission, mayClaim bool) ([]*execution, error) {
	flowIDs := make([]int64, len(submissions))
	for i, s := range submissions {
		flowIDs[i] = s.batch.FlowID
	}
	var err error
	c.live, err = c.liveVersions(submissions)
	if err != nil {
		return nil, err
	}
	triggers, err := c.tx.LockFlowTriggers(slices.Compact(flowIDs)...)
	if err != nil {
		return nil, err
	}
	if _, err := c.openWith(triggers, c.loadWithoutLanes); err != nil {
		return nil, err
	}
	submitter := submitter{Change: c, triggers: triggers, queued: map[int64]int{}}
	if mayClaim {
		submitter.claimer = &claimer{room: c.engine.room(), unblocked: map[string]bool{}}
	}
	if err := submitter.lockTriggerless(submissions); err != nil {
		return nil, err
	}
	if err := submitter.loadKeys(submissions); err != nil {
		return nil, err
	}
	for _, s := range submissions {
		if err := submitter.admit(s); err != nil {
			return nil, err
		}
		submitter.toCome -= len(s.batch.Requests)
	}
	if err := c.tx.AdvanceTriggers(submitter.counted); err != nil {
		return nil, err
	}
	added, err := c.save()
	if err != nil {
		return nil, err
	}
	return c.executionsOf(added), c.audit(submissions)
}

// A submitter is what the batches of one transaction share.
type submitter struct {
	*Change
	// triggers is those of the batches' flows, and counted those of them whose counts have changed.
	triggers, counted []*store.Trigger
	// keyed is the rows that have the batches' keys, stored or not.
	keyed map[requestKey]*store.Run
	// queued counts, for some lanes, the runs that have yet to start.
	queued map[int64]int
	// ids is those that are reserved for the requests toCome.
	ids    []int64
	toCome int
	// claimer is nil if all new runs are left for the loop.
	claimer *claimer
}

type requestKey struct {
	flowID       int64
	trigger, key string
}

func keyOf(batch trigger.Batch, request trigger.Request) requestKey {
	if batch.ByHand != nil {
		return requestKey{flowID: batch.FlowID, trigger: store.KeysByHand, key: request.Key}
	}
	return requestKey{flowID: batch.FlowID, trigger: batch.Trigger, key: request.Key}
}

func (b *submitter) admit(s *submission) error {
	t := b.triggerOf(s.batch)
	s.receipts = nil
	var a *admission
	a, s.refusal = b.admissionFor(s.batch, t)
	if s.refusal != nil {
		return nil
	}
	fresh := b.freshRequests(s)
	if len(fresh) == 0 {
		return nil
	}
	err := b.passFreezeByHand(s.batch, t)
	if err == nil {
		err = b.makeRoom(a, len(fresh))
	}
	if _, frozen := errors.AsType[FrozenError](err); frozen || errors.Is(err, ErrQueueFull) {
		s.receipts = nil
		s.refusal = err
		return nil
	}
	if err != nil {
		return err
	}
	laneLoaded, err := b.loadLane(a)
	if err != nil {
		return err
	}
	// With IDs from the start, a request can name or replace the one before it.
	a.ids, err = b.takeIDs(len(fresh))
	if err != nil {
		return err
	}
	if s.batch.Source == ledger.Backfill {
		a.template.RelatedID = a.ids[0]
	}
	a.admit(fresh)
	if err := b.claimNew(s.batch, a); err != nil {
		return err
	}
	if laneLoaded {
		b.lanes[a.template.LaneID] = a.lane
	}
	b.unsaved.add(a.decision, a.template.LaneID)
	b.giveReceipts(s, a.rows)
	if s.batch.ByHand == nil && len(a.rows) > 0 {
		countRows(t, a.rows)
		if !slices.Contains(b.counted, t) {
			b.counted = append(b.counted, t)
		}
	}
	return nil
}

// triggerOf returns the row of a batch's trigger, live or not, or nil.
func (b *submitter) triggerOf(batch trigger.Batch) *store.Trigger {
	for _, t := range b.triggers {
		if t.FlowID == batch.FlowID && t.Name == batch.Trigger && t.Trial == batch.Trial {
			return t
		}
	}
	return nil
}

// admissionFor returns why a batch is refused, if it is.
func (b *submitter) admissionFor(batch trigger.Batch, t *store.Trigger) (*admission, error) {
	if slices.ContainsFunc(batch.Requests, hasInvalidInput) {
		return nil, ErrInvalidInput
	}
	if byHand := batch.ByHand; byHand != nil && byHand.IfLive && b.live[batch.FlowID] != byHand.Version.ID {
		return nil, ErrNotLive
	}
	v := b.versionFor(batch, t)
	if v == nil {
		return nil, store.ErrNotFound
	}
	a := &admission{now: b.now, pauses: b.globalPauses, outage: &b.outage}
	a.freezes = b.freezes.For(v.tags)
	a.template = v.rowTemplate(batch.FlowID, batch.Trigger, batch.Source)
	if batch.Trial {
		a.template.Source = ledger.Trial
	}
	if t != nil {
		a.pauses = b.pausesOf(t)
		a.template.LastSuccessAt = t.LastSuccessAt
	}
	// A draft that is run by hand is in nobody's way.
	if t != nil && (v.number > 0 || batch.Trial) {
		a.template.TriggerID = t.ID
		a.template.LaneID = batch.Lane.Of(t.ID)
	}
	if batch.ByHand != nil {
		a.policy = batch.ByHand.Policy
		a.template.Actor = batch.ByHand.Actor
		return a, nil
	}
	p, err := b.planOf(t)
	if err != nil {
		return nil, err
	}
	if p.source != batch.Source {
		return nil, store.ErrNotFound
	}
	a.policy = p.policy
	a.started = t.Started
	return a, nil
}

func hasInvalidInput(request trigger.Request) bool {
	return request.Input != "" && (!utf8.ValidString(request.Input) || !json.Valid([]byte(request.Input)))
}

// versionFor is nil if the batch names no version and its trigger is not live.
func (b *submitter) versionFor(batch trigger.Batch, t *store.Trigger) *version {
	switch {
	case batch.ByHand != nil && batch.ByHand.Version != nil:
		return b.versionByHand(batch.ByHand.Version)
	case t != nil && t.Live():
		return b.versions[t.VersionID]
	default:
		return nil
	}
}

// freshRequests marks the duplicates among a submission's receipts, and returns the other requests with their times filled in.
func (b *submitter) freshRequests(s *submission) []trigger.Request {
	s.receipts = make([]trigger.Receipt, len(s.batch.Requests))
	inBatch := map[string]bool{}
	var fresh []trigger.Request
	for i, request := range s.batch.Requests {
		if request.Key != "" {
			earlier := b.keyed[keyOf(s.batch, request)]
			if earlier != nil || inBatch[request.Key] {
				s.receipts[i] = trigger.Receipt{Row: earlier, Duplicate: true}
				continue
			}
			inBatch[request.Key] = true
		}
		request.At = cmp.Or(request.At, b.now)
		request.DueAt = cmp.Or(request.DueAt, b.now)
		fresh = append(fresh, request)
	}
	return fresh
}

// loadKeys finds the stored rows that have the batches' keys, with one query for each trigger. It also counts the requests.
func (b *submitter) loadKeys(submissions []*submission) error {
	// These are by flow and trigger alone.
	keys := map[requestKey][]string{}
	for _, s := range submissions {
		b.toCome += len(s.batch.Requests)
		owner := keyOf(s.batch, trigger.Request{})
		for _, request := range s.batch.Requests {
			if request.Key != "" {
				keys[owner] = append(keys[owner], request.Key)
			}
		}
	}
	b.keyed = map[requestKey]*store.Run{}
	for owner, asked := range keys {
		hashes := make([]string, len(asked))
		for i, key := range asked {
			hashes[i] = store.HashKey(key)
		}
		rows, err := b.tx.RunsWithKeys(owner.flowID, owner.trigger, hashes)
		if err != nil {
			return err
		}
		for i, key := range asked {
			b.keyed[requestKey{owner.flowID, owner.trigger, key}] = rows[hashes[i]]
		}
	}
	return nil
}

// giveReceipts deals out the rows, which answer the requests that are no duplicates, in order.
func (b *submitter) giveReceipts(s *submission, rows []*newRow) {
	for i, request := range s.batch.Requests {
		receipt := &s.receipts[i]
		key := keyOf(s.batch, request)
		switch {
		case receipt.Duplicate:
			receipt.Row = cmp.Or(receipt.Row, b.keyed[key])
		case len(rows) > 0:
			receipt.Row = &rows[0].Run
			rows = rows[1:]
			if request.Key != "" {
				b.keyed[key] = receipt.Row
			}
		}
	}
}
