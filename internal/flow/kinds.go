package flow

import (
	"belfry/internal/step"
	commandstep "belfry/internal/step/command"
	conditionstep "belfry/internal/step/condition"
	httpstep "belfry/internal/step/http"
	notifystep "belfry/internal/step/notify"
	placeholderstep "belfry/internal/step/placeholder"
	rememberstep "belfry/internal/step/remember"
	setstep "belfry/internal/step/set"
	sqlstep "belfry/internal/step/sql"
	waitstep "belfry/internal/step/wait"
)

// Kinds lists the kinds of step, in the order in which the editor offers them.
var Kinds = []*step.Kind{
	httpstep.Kind,
	commandstep.Kind,
	sqlstep.Kind,
	conditionstep.Kind,
	setstep.Kind,
	rememberstep.Kind,
	waitstep.Kind,
	notifystep.Kind,
	placeholderstep.Kind,
}
