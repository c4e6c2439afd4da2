package access

import "belfry/internal/auth"

// An Action is something that people ask Belfry to do.
type Action string

// The actions. Each has its row in rules, and one that has none is refused to everyone.
const (
	// Enter is all that strangers may do, such as signing in.
	Enter Action = "enter"
	// Read covers flows, runs, calendars, figures and the server's state.
	Read Action = "read"
	// ManageOwnAccount covers one's own password, sign-on and tokens.
	ManageOwnAccount Action = "manage own account"

	// EditFlow covers creating, changing, trying, publishing and deleting a flow.
	EditFlow Action = "edit flow"
	// OperateFlow covers starting, rerunning, resuming and canceling single runs of what is live.
	OperateFlow Action = "operate flow"
	// RunFlow covers the other ways to set what is live going, such as backfills. No operator may.
	RunFlow Action = "run flow"
	// RunOtherVersion is OperateFlow for a draft or an earlier version.
	RunOtherVersion Action = "run other version"
	Pause           Action = "pause"
	// PauseAll is Pause for everything at once.
	PauseAll      Action = "pause all"
	EditCalendars Action = "edit calendars"
	// EditVariables covers setting and deleting one. Its resource is the flows that use it.
	EditVariables Action = "edit variables"
	// UseAddress covers seeing and replacing a trigger's secret address.
	UseAddress Action = "use address"

	// Approve makes a version an admin's. Whoever may do that is not barred by what is in a flow.
	Approve           Action = "approve"
	ManageSecrets     Action = "manage secrets"
	ManageConnections Action = "manage connections"
	ManageAlerts      Action = "manage alerts"
	ChangeSettings    Action = "change settings"
	// ManageUsers covers invitations and other people's tokens too.
	ManageUsers  Action = "manage users"
	ReadAuditLog Action = "read audit log"
)

type rule struct {
	// role is the least that may take the action.
	role auth.Role
	// onAnyFlow says that the role is enough even for a flow whose steps or secrets need an admin.
	onAnyFlow bool
	// narrowTokens says that a token which is limited to some flows may take the action, within those.
	narrowTokens bool
	// verb words the action for the refusal that such a flow otherwise causes.
	verb string
}

var rules = map[Action]rule{
	Enter:            {role: auth.Anyone},
	Read:             {role: auth.Viewer, narrowTokens: true, onAnyFlow: true},
	ManageOwnAccount: {role: auth.Viewer, narrowTokens: true},

	EditFlow:        {role: auth.Editor, narrowTokens: true, verb: "change a flow"},
	OperateFlow:     {role: auth.Operator, narrowTokens: true, onAnyFlow: true},
	RunFlow:         {role: auth.Editor, narrowTokens: true, onAnyFlow: true},
	RunOtherVersion: {role: auth.Editor, narrowTokens: true, verb: "run a draft or an earlier version"},
	Pause:           {role: auth.Editor, narrowTokens: true, onAnyFlow: true},
	PauseAll:        {role: auth.Editor},
	EditCalendars:   {role: auth.Editor},
	UseAddress:      {role: auth.Editor, narrowTokens: true, verb: "see or replace an address of a flow"},
	EditVariables:   {role: auth.Editor, verb: "change a variable of a flow"},

	Approve:           {role: auth.Admin, narrowTokens: true},
	ManageSecrets:     {role: auth.Admin},
	ManageConnections: {role: auth.Admin},
	ManageAlerts:      {role: auth.Admin},
	ChangeSettings:    {role: auth.Admin},
	ManageUsers:       {role: auth.Admin},
	ReadAuditLog:      {role: auth.Admin},
}

// Role is the least role that may take the action, or "" if the action is unknown.
func (a Action) Role() auth.Role { return rules[a].role }
