package engine

import (
	"fmt"
	"slices"
	"sync"

	"belfry/internal/flow"
	"belfry/internal/ledger"
	"belfry/internal/runner"
	"belfry/internal/store"
	"belfry/internal/trigger"
)

// A version is a stored document, ready to fire and run.
type version struct {
	id, number int64
	slug       string
	triggers   []trigger.Definition
	tags       []string
	// queue is the one that its runs wait in. Unless that is "", stepQueues has the one that each step needs.
	queue      string
	stepQueues map[string]string
	lock       lock
	// err says why the document cannot be read.
	err     error
	program func() (*runner.Program, error)
}

func readVersion(row *store.Version) *version {
	document, err := flow.Decode([]byte(row.Document))
	if err != nil {
		return unreadableVersion(row.ID, err)
	}
	v := &version{id: row.ID, number: row.Number, slug: row.FlowSlug, triggers: document.Triggers, queue: string(document.Queue())}
	if document.Lock != nil {
		v.lock = lock{name: document.Lock.Key(), most: document.Lock.Most()}
	}
	v.tags = document.Tags
	if v.queue != "" {
		v.stepQueues = map[string]string{}
		for _, step := range document.Steps {
			v.stepQueues[step.ID] = string(step.Traits().Queue)
		}
	}
	v.program = sync.OnceValues(func() (program *runner.Program, err error) {
		defer recoverInto(&err)
		return runner.Compile(document)
	})
	return v
}

func unreadableVersion(id int64, cause error) *version {
	err := fmt.Errorf("its stored version cannot be read: %w", cause)
	return &version{id: id, err: err, program: func() (*runner.Program, error) { return nil, err }}
}

func (v *version) definition(name string) (trigger.Definition, error) {
	if v.err != nil {
		return trigger.Definition{}, v.err
	}
	i := slices.IndexFunc(v.triggers, func(definition trigger.Definition) bool { return definition.ID == name })
	if i < 0 {
		return trigger.Definition{}, fmt.Errorf("its version has no trigger %q", name)
	}
	return v.triggers[i], nil
}

// rowTemplate is the beginning of a ledger row of this version.
func (v *version) rowTemplate(flowID int64, triggerName string, source ledger.Source) store.Run {
	return store.Run{FlowID: flowID, VersionID: v.id, Version: v.number, Queue: v.firstQueue(), TriggerName: triggerName, Source: source}
}

func (c *Change) loadVersionsOf(triggers []*store.Trigger) error {
	var uncompiled []int64
	for _, t := range triggers {
		cached, found := c.engine.catalog.plans.Peek(t.ID)
		switch {
		case found && cached.version.id == t.VersionID:
			c.versions[t.VersionID] = cached.version
		case t.Live():
			uncompiled = append(uncompiled, t.VersionID)
		}
	}
	return c.loadVersions(uncompiled)
}

// loadVersions puts a version in c.versions for each ID, if only an unreadable one.
func (c *Change) loadVersions(ids []int64) error {
	var missing []int64
	for _, id := range ids {
		if c.versions[id] != nil {
			continue
		}
		v, cached := c.engine.catalog.versions.Get(id)
		if !cached {
			v = unreadableVersion(id, store.ErrNotFound)
			missing = append(missing, id)
		}
		c.versions[id] = v
	}
	if len(missing) == 0 {
		return nil
	}
	rows, err := c.tx.VersionsByID(missing)
	if err != nil {
		return fmt.Errorf("reading versions: %w", err)
	}
	for _, row := range rows {
		v := readVersion(row)
		c.versions[row.ID] = v
		if c.fillsCatalog && v.err == nil {
			c.engine.catalog.versions.Add(row.ID, v)
		}
	}
	return nil
}
