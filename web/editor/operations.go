package editor

import (
	"belfry/internal/app/access"
	"belfry/internal/flow/edit"
)

// An operation is something that the page's controls can ask for, other than saving the panel.
type operation struct {
	action access.Action
	// editsFlow says that it is refused, as well, to whoever may not change this very flow.
	editsFlow bool
	do        func(*flowRequest) error
}

func editing(do func(*flowRequest) error) operation {
	return operation{action: access.EditFlow, editsFlow: true, do: do}
}

var operations = map[string]operation{
	"poll":     {action: access.Read, do: (*flowRequest).answer},
	"reload":   {action: access.Read, do: (*flowRequest).answer},
	"show":     {action: access.Read, do: (*flowRequest).show},
	"unwatch":  {action: access.Read, do: (*flowRequest).unwatch},
	"problems": {action: access.Read, do: (*flowRequest).showProblems},

	"run":     {action: access.OperateFlow, do: (*flowRequest).run},
	"ask-run": {action: access.RunFlow, do: (*flowRequest).askRunAs},
	"run-as":  {action: access.RunFlow, do: (*flowRequest).runAs},
	"cancel":  {action: access.OperateFlow, do: (*flowRequest).cancelRun},

	"ask-pause": {action: access.Pause, do: (*flowRequest).askPause},
	"pause":     {action: access.Pause, do: (*flowRequest).pause},
	"resume":    {action: access.Pause, do: (*flowRequest).resume},

	"trial":          {action: access.EditFlow, do: (*flowRequest).setTrial},
	"duplicate-flow": {action: access.EditFlow, do: (*flowRequest).duplicateFlow},

	"ask-rotate-address": editing((*flowRequest).askRotateAddress),
	"rotate-address":     editing((*flowRequest).rotateAddress),
	"catch-sample":       editing((*flowRequest).catchSample),
	"stop-catching":      editing((*flowRequest).stopCatching),
	"forget-sample":      editing((*flowRequest).forgetSample),

	"restore":             editing(ofWholeDraft((*flowRequest).restore)),
	"ask-insert":          editing((*flowRequest).askInsert),
	"insert":              editing((*flowRequest).insert),
	"replace":             editing((*flowRequest).replaceStep),
	"ask-curl":            editing((*flowRequest).askCurl),
	"curl":                editing((*flowRequest).pasteCurl),
	"connect":             editing(onArrow(edit.Connect)),
	"disconnect":          editing(onArrow(edit.Disconnect)),
	"move":                editing((*flowRequest).move),
	"move-up":             editing(onNode(edit.MoveUp)),
	"move-down":           editing(onNode(edit.MoveDown)),
	"duplicate":           editing((*flowRequest).duplicate),
	"delete":              editing((*flowRequest).deleteNode),
	"add-trigger":         editing((*flowRequest).addTrigger),
	"remove-triggers":     editing((*flowRequest).removeTriggers),
	"preview-step":        editing((*flowRequest).previewStep),
	"ask-rename":          editing((*flowRequest).askRename),
	"rename":              editing((*flowRequest).rename),
	"fill-schedule":       editing((*flowRequest).fillSchedule),
	"disable-rule":        editing((*flowRequest).disableRule),
	"review":              editing((*flowRequest).review),
	"publish":             editing((*flowRequest).publish),
	"ask-activate":        editing((*flowRequest).askActivate),
	"activate":            editing((*flowRequest).activate),
	"copy-version":        editing((*flowRequest).copyVersion),
	"ask-discard":         editing((*flowRequest).askDiscard),
	"discard":             editing((*flowRequest).discard),
	"restore-replaced":    editing((*flowRequest).restoreReplacedDraft),
	"ask-delete-replaced": editing((*flowRequest).askDeleteReplacedDraft),
	"delete-replaced":     editing((*flowRequest).deleteReplacedDraft),
	"ask-delete":          editing((*flowRequest).askDelete),
	"delete-flow":         editing((*flowRequest).deleteFlow),
}

// Operations gives the action of each of the editor's operations, by its name.
func Operations() map[string]access.Action {
	actions := make(map[string]access.Action, len(operations))
	for name, o := range operations {
		actions[name] = o.action
	}
	return actions
}

func (o operation) authorize(r *flowRequest) error {
	if o.editsFlow {
		return r.barred()
	}
	if o.action == access.OperateFlow {
		return r.mayNotRun()
	}
	return access.Authorize(r.who, o.action, access.Any)
}
