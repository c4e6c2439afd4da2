package main

import (
	"strings"
	"testing"

	"belfry/internal/apptest"
)

func TestApplySaysThatItReplacesEditsAndWhereTheyAreKept(t *testing.T) {
	u := connect(t)
	folder := folderOf(t, "payroll.yaml", payroll)
	u.runs("apply", "--publish", folder)
	apptest.Save(t, u.site.App, "payroll", "name: Edited in the browser")
	u.runs("apply", "--dry-run", folder).says("would replace the unpublished draft that admin@example.com saved")
	u.runs("apply", folder).says("This replaced the unpublished draft", "/flows/payroll/versions?node=draft-1\n")
	if out := u.runs("apply", folder).out; strings.Contains(out, "replaced") {
		t.Errorf("applying again says %q", out)
	}
}

func TestApplySaysThatAOnceRuleHasPassed(t *testing.T) {
	u := connect(t)
	folder := folderOf(t, "once.yaml", "name: Once\ntriggers: [{id: t, rules: [{kind: once, at: 2027-03-09}]}]\nsteps: [{id: a, set: {x: 1}}]")
	u.runs("apply", "--dry-run", folder).says("would be recorded as missed: Once, on 9 March 2027")
	u.runs("apply", "--publish", folder).says("had passed, so it is recorded as missed")
}

func TestRunRefusesATimeInTheFutureUnlessForTheDraft(t *testing.T) {
	u := connect(t)
	u.runs("apply", "--publish", folderOf(t, "payroll.yaml", payroll))
	u.fails("run", "payroll", "--at", "2027-03-11 09:00").says("in the future", "add a schedule")
	u.runs("run", "payroll", "--draft", "--at", "2027-03-11 09:00").says("Started run")
}
