package history

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"belfry/internal/app/authoring"
	"belfry/internal/ledger"
	"belfry/internal/store"
)

const (
	// CrowdSample bounds the triggers that are planned to find crowds, whatever the number of flows.
	CrowdSample = 200
	// smallestCrowd is how many of those must share a moment.
	smallestCrowd = 3
	// Of each bar, the moments that are most often a trigger's first are counted in full.
	candidatesPerBar = 3
	busiestCrowds    = 3
	namesPerCrowd    = 3
)

// Crowds is the coming moments at which many triggers, of all flows, start together.
type Crowds struct {
	// Peaks has the largest crowd of each bar of the grid that has one, in order of time.
	Peaks []Crowd
	// Busiest has the largest few, each at its first moment.
	Busiest []Crowd
	// Estimated says that the counts are scaled up from CrowdSample triggers.
	Estimated bool
}

// A Crowd is one moment and the triggers that start at it.
type Crowd struct {
	At    ledger.Millis
	Count int
	// Flows is a few of them. Only the busiest crowds have it.
	Flows   []authoring.Head
	flowIDs []int64
}

func (o outlook) crowds(r *store.Reader) (Crowds, error) {
	if o.grid.To <= o.now {
		return Crowds{}, nil
	}
	plans, weight, err := o.samplePlans(r)
	if err != nil {
		return Crowds{}, err
	}
	crowds := Crowds{Estimated: weight != 1}
	for _, starters := range o.startersByBar(plans) {
		if at, ids := busiestMoment(starters); len(ids) >= smallestCrowd {
			crowds.Peaks = append(crowds.Peaks, Crowd{At: at, Count: int(math.Round(float64(len(ids)) * weight)), flowIDs: ids})
		}
	}
	slices.SortFunc(crowds.Peaks, func(a, b Crowd) int { return cmp.Compare(a.At, b.At) })
	for _, c := range slices.SortedStableFunc(slices.Values(crowds.Peaks), func(a, b Crowd) int { return b.Count - a.Count }) {
		repeats := slices.ContainsFunc(crowds.Busiest, func(listed Crowd) bool { return slices.Equal(listed.flowIDs, c.flowIDs) })
		if repeats || len(crowds.Busiest) == busiestCrowds {
			continue
		}
		named, err := r.FlowsByID(c.flowIDs[:namesPerCrowd])
		if err != nil {
			return Crowds{}, err
		}
		for _, row := range named {
			c.Flows = append(c.Flows, authoring.HeadOf(row, o.now))
		}
		crowds.Busiest = append(crowds.Busiest, c)
	}
	return crowds, nil
}

// samplePlans leaves out triggers with jitter, whose starts are spread already.
func (o outlook) samplePlans(r *store.Reader) (plans []livePlan, weight float64, err error) {
	triggers, weight, err := r.SampleTriggers(CrowdSample)
	if err != nil {
		return nil, 0, err
	}
	versions := make([]int64, len(triggers))
	for i, t := range triggers {
		versions[i] = t.VersionID
	}
	documents, err := versionDocuments(r, versions)
	for _, t := range triggers {
		if p, ok := o.plan(t, documents[t.VersionID]); ok && p.Policy().Jitter == 0 {
			plans = append(plans, p)
		}
	}
	return plans, weight, err
}

// A starter is a plan that runs in some bar, with its first run there.
type starter struct {
	*livePlan
	first ledger.Millis
	// again is its second run there, or 0.
	again ledger.Millis
}

func (o outlook) startersByBar(plans []livePlan) map[ledger.Millis][]starter {
	bars := map[ledger.Millis][]starter{}
	for i := range plans {
		p := &plans[i]
		for at := range o.runs(*p, 2) {
			end := o.grid.BarEnd(at)
			if bar := bars[end]; len(bar) > 0 && bar[len(bar)-1].livePlan == p {
				bar[len(bar)-1].again = at
			} else {
				bars[end] = append(bar, starter{livePlan: p, first: at})
			}
		}
	}
	return bars
}

// busiestMoment returns a bar's largest crowd, as the flow of each of its runs.
func busiestMoment(starters []starter) (busiest ledger.Millis, flowIDs []int64) {
	votes := map[ledger.Millis]int{}
	for _, s := range starters {
		votes[s.first]++
	}
	moments := slices.SortedFunc(maps.Keys(votes), func(a, b ledger.Millis) int { return cmp.Or(votes[b]-votes[a], cmp.Compare(a, b)) })
	for _, at := range moments[:min(len(moments), candidatesPerBar)] {
		var ids []int64
		for _, s := range starters {
			for range s.runsAt(at) {
				ids = append(ids, s.flowID)
			}
		}
		if len(ids) > len(flowIDs) {
			busiest = at
			flowIDs = ids
		}
	}
	return busiest, flowIDs
}

// runsAt asks the plan only where its first two runs do not tell.
func (s starter) runsAt(at ledger.Millis) (runs int) {
	switch {
	case at > s.last || s.pausedAt(at):
	case s.again != 0 && s.again <= at:
		for range s.RunsBetween((at - 1).Time(), at.Time()) {
			runs++
		}
	case s.first == at:
		runs = 1
	}
	return runs
}
