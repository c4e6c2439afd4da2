package main

import "testing"

func TestVariablesAndStateFromTheCommandLine(t *testing.T) {
	u := connect(t)
	u.runs("var", "set", "STEP", "5")
	u.runs("var", "set", "ZIP", "12345", "--text")
	u.runs("var", "set", "COMMIT", "12e4")
	u.runs("apply", "--publish", folderOf(t, "count.yaml", `{name: Count, steps: [{id: a, remember: {n: "{{ ($.state.n ?? 0) + $.vars.STEP }}"}}]}`))
	u.runs("var", "list").says("STEP", "count", `"12345"`)
	u.runs("var", "get", "COMMIT").says("12e4")
	u.runs("var", "set", "COMMIT", "123e4567")
	u.runs("var", "list").says(`123e4567`)
	u.runs("var", "delete", "ZIP")
	u.fails("var", "get", "ZIP").says(`no variable "ZIP"`)

	u.runs("state", "set", "count", "n", "12345678901234567890")
	u.runs("state", "set", "count", "a/b c%", "text")
	u.runs("run", "count", "--wait")
	u.runs("state", "count").says(`"n": 12345678901234567895`, `"a/b c%": "text"`)
	u.runs("run", "count", "--wait", "--draft").says("not kept")
	u.runs("state", "remove", "count", "a/b c%")
	u.runs("state", "show", "count", "n").says("12345678901234567895")
	u.runs("state", "clear", "count")
	u.fails("state", "show", "count", "n").says("remembers nothing")
}
