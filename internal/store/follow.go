package store

import (
	"fmt"
	"slices"
	"time"

	"belfry/internal/ledger"
)

// A Follow says that a flow's live trigger goes by the successes of another flow.
type Follow struct {
	FlowID      int64
	TriggerName string
	// Followed is the other flow's slug.
	Followed string
}

const joinFollowed = "JOIN flows ON flows.slug = follows.followed AND flows.deleted_at = 0"

// flowIsFollowed is a condition on a run. Its first part is answered once, so where nothing follows anything no flow is looked up.
const flowIsFollowed = `(EXISTS (SELECT 1 FROM follows) AND
	EXISTS (SELECT 1 FROM follows WHERE follows.followed = (SELECT slug FROM flows WHERE flows.id = runs.flow_id)))`

// SetFollows replaces all that a flow's triggers follow, and reports whether there was or is anything.
func (tx *EngineTx) SetFollows(flowID int64, follows []*Follow) (bool, error) {
	deleted := tx.db.Exec("DELETE FROM follows WHERE flow_id = ?", flowID)
	if deleted.Error != nil || len(follows) == 0 {
		return deleted.RowsAffected > 0, deleted.Error
	}
	_, err := insertAll(tx.Tx, follows, "ON CONFLICT DO NOTHING")
	return true, err
}

// LockChains keeps other transactions from adding to what flows follow, so that two cannot close a circle between them.
func (tx *Tx) LockChains() error {
	return tx.onPostgres("SELECT pg_advisory_xact_lock(?)", chainsLock)
}

// Follows returns what the live triggers of these flows follow.
func (r *Reader) Follows(flowIDs []int64) ([]*Follow, error) {
	return findAll[Follow](r.db.Where(r.among("flow_id", flowIDs)).Order("flow_id, followed"))
}

// FollowedBy returns the slugs that the live triggers of the flow with this slug follow.
func (r *Reader) FollowedBy(slug string) (followed []string, err error) {
	err = r.db.Raw(`SELECT DISTINCT followed FROM follows
		WHERE flow_id = (SELECT id FROM flows WHERE slug = ? AND deleted_at = 0) ORDER BY followed`, Text(slug)).Scan(&followed).Error
	return followed, err
}

// A Follower is a flow with a live trigger that follows the flow with the slug Followed.
type Follower struct{ Followed, Slug, Name string }

// Followers returns the flows that follow any of these slugs.
func (r *Reader) Followers(slugs []string) (followers []Follower, err error) {
	err = r.db.Raw(`SELECT DISTINCT followed, slug, name FROM follows JOIN flows ON flows.id = follows.flow_id
		WHERE followed IN ? ORDER BY slug`, slugs).Scan(&followers).Error
	return followers, err
}

// FlowsBySlug returns those of the flows that exist, in no order.
func (r *Reader) FlowsBySlug(slugs []string) ([]*Flow, error) {
	if len(slugs) == 0 {
		return nil, nil
	}
	return findAll[Flow](r.db.Where("slug IN ? AND deleted_at = 0", slugs))
}

// FollowedFlowIDs lists the flows that some trigger follows.
func (r *Reader) FollowedFlowIDs() (ids []int64, err error) {
	err = r.db.Raw("SELECT id FROM flows WHERE deleted_at = 0 AND slug IN (SELECT followed FROM follows)").Scan(&ids).Error
	return ids, err
}

// A Handoff tells one trigger what became of a run that it follows, or of planned times that had none.
type Handoff struct {
	// RunID is the row of the ledger, and Followed its flow's slug. FlowID and TriggerName are the follower's.
	RunID       int64
	FlowID      int64
	TriggerName string
	Followed    string
	Status      ledger.Status
	// ScheduledAt is the first of its Times, and Spacing has any others.
	ScheduledAt ledger.Millis
	Spacing     string
	EndedAt     ledger.Millis
	// WakeAt is when to act on it: AtOnce, unless the trigger is set aside.
	WakeAt ledger.Millis

	// Damaged names a column that could not be read.
	Damaged string `gorm:"-"`
}

func (h *Handoff) markDamaged(column string) { h.Damaged = column }

// Success is for a handoff that tells of one.
func (h *Handoff) Success() Success { return Success{RunID: h.RunID, ScheduledAt: h.ScheduledAt} }

// Times returns those that it tells of.
func (h *Handoff) Times() ledger.Times {
	if times := ledger.ReadSpacing(h.ScheduledAt, h.Spacing); len(times) > 0 {
		return times
	}
	return ledger.Times{}.Add(h.ScheduledAt)
}

// SetTimes is the reverse of Times.
func (h *Handoff) SetTimes(times ledger.Times) {
	h.ScheduledAt = times[0].First
	h.Spacing = times.Spacing()
}

// longestHandedOff is how much of the end of a stretch its followers hear of, as a wrong clock can make one of years.
const longestHandedOff = 90 * 24 * time.Hour

func handoffOf(row *Run, follow Follow) *Handoff {
	handoff := &Handoff{
		RunID: row.ID, FlowID: follow.FlowID, TriggerName: follow.TriggerName, Followed: follow.Followed,
		Status: row.Status, ScheduledAt: row.ScheduledAt, EndedAt: row.FinishedAt, WakeAt: AtOnce,
	}
	if row.Count > 1 {
		times, _ := row.Times()
		handoff.SetTimes(times.Between(times[len(times)-1].Last().Add(-longestHandedOff), ledger.Forever))
	}
	return handoff
}

// AtOnce is a time to wake that has come, whatever the clock says.
const AtOnce ledger.Millis = 1

// HandOff stores a handoff for each trigger that follows the flow of each finished row, and reports whether there was any.
func (tx *EngineTx) HandOff(ended []*Run) (bool, error) {
	flowIDs := make([]int64, len(ended))
	for i, run := range ended {
		flowIDs[i] = run.FlowID
	}
	var follows []struct {
		Follow
		FollowedID int64
	}
	// The first condition is answered once, so where nothing follows anything no flow is looked up.
	err := tx.db.Raw("SELECT follows.*, flows.id AS followed_id FROM follows "+joinFollowed+" WHERE EXISTS (SELECT 1 FROM follows) AND ?",
		tx.among("flows.id", flowIDs)).Scan(&follows).Error
	if err != nil {
		return false, fmt.Errorf("finding the flows that follow others: %w", err)
	}
	followers := map[int64][]Follow{}
	for _, follow := range follows {
		followers[follow.FollowedID] = append(followers[follow.FollowedID], follow.Follow)
	}
	var handoffs []*Handoff
	for _, run := range ended {
		for _, follow := range followers[run.FlowID] {
			handoffs = append(handoffs, handoffOf(run, follow))
		}
	}
	return len(handoffs) > 0, tx.AddHandoffs(handoffs)
}

// AddHandoffs stores handoffs. The success of a run that was resumed takes the place of its failure.
func (tx *EngineTx) AddHandoffs(handoffs []*Handoff) error {
	if len(handoffs) == 0 {
		return nil
	}
	_, err := insertAll(tx.Tx, handoffs, `ON CONFLICT (run_id, flow_id, trigger_name, scheduled_at)
		DO UPDATE SET status = excluded.status, ended_at = excluded.ended_at WHERE excluded.status = 'succeeded'`)
	return err
}

// TryFollowing reports whether this transaction is the only one that may act on handoffs and periods.
func (tx *EngineTx) TryFollowing() (bool, error) { return tx.tryAdvisoryLock(followingLock) }

// FlowsToFollowUp lists the flows of up to limit handoffs, and as many periods, whose time has come.
func (r *Reader) FlowsToFollowUp(now ledger.Millis, limit int) (ids []int64, err error) {
	err = r.db.Raw(`SELECT flow_id FROM (SELECT flow_id FROM handoffs WHERE wake_at <= @now ORDER BY wake_at, run_id LIMIT @limit) h
		UNION SELECT flow_id FROM (SELECT flow_id FROM periods WHERE wake_at > 0 AND wake_at <= @now ORDER BY wake_at LIMIT @limit) p`,
		map[string]any{"now": now, "limit": limit}).Scan(&ids).Error
	return ids, err
}

// TakeHandoffs removes and returns up to limit of those that are due to these flows, oldest run first.
func (tx *EngineTx) TakeHandoffs(flowIDs []int64, now ledger.Millis, limit int) ([]*Handoff, error) {
	taken, err := scanAll[Handoff](tx.db.Raw(`DELETE FROM handoffs WHERE (run_id, flow_id, trigger_name, scheduled_at) IN (
		SELECT run_id, flow_id, trigger_name, scheduled_at FROM handoffs WHERE wake_at <= ? AND ? ORDER BY wake_at, run_id LIMIT ?) RETURNING *`,
		now, tx.among("flow_id", flowIDs), limit))
	slices.SortFunc(taken, func(a, b *Handoff) int { return int(a.RunID - b.RunID) })
	return taken, err
}

// A RunCause says that a row of the ledger was made for the success of a run of the flow with the slug Followed.
type RunCause struct {
	RunID, CauseID int64
	Followed       string
}

// AddRunCauses stores causes.
func (tx *EngineTx) AddRunCauses(causes []*RunCause) error {
	_, err := insertAll(tx.Tx, causes, "")
	return err
}

// A LinkedRun is a row of another flow's ledger. Kept is false once it has expired.
type LinkedRun struct {
	ID   int64
	Slug string
	Kept bool
}

// CausesOf returns the runs for whose success a row was made.
func (r *Reader) CausesOf(id int64) (causes []LinkedRun, err error) {
	err = r.db.Raw(`SELECT cause_id AS id, followed AS slug, EXISTS (SELECT 1 FROM runs WHERE runs.id = cause_id) AS kept
		FROM run_causes WHERE run_id = ? ORDER BY followed`, id).Scan(&causes).Error
	return causes, err
}

// EffectsOf returns up to limit of the rows that were made for a run's success.
func (r *Reader) EffectsOf(id int64, limit int) (effects []LinkedRun, err error) {
	err = r.db.Raw(`SELECT runs.id, slug, TRUE AS kept FROM run_causes JOIN runs ON runs.id = run_id JOIN flows ON flows.id = runs.flow_id
		WHERE cause_id = ? ORDER BY run_id LIMIT ?`, id, limit).Scan(&effects).Error
	return effects, err
}

func (tx *Tx) deleteCauses(runIDs []int64) error {
	if err := tx.db.Where(tx.among("run_id", runIDs)).Delete(&RunCause{}).Error; err != nil {
		return fmt.Errorf("deleting the causes of runs: %w", err)
	}
	return nil
}
