package main

import "testing"

func TestAFreezeIsPlannedOverriddenAndDeleted(t *testing.T) {
	u := connect(t)
	u.runs("apply", "--publish", folderOf(t, "books.yaml", "name: Books\ntags: [finance]\nsteps: [{id: a, set: {b: c}}]"))
	u.runs("freeze", "set", "close", "--from", "2027-03-10", "--until", "2027-03-12", "--timezone", "Europe/Berlin", "--tag", "Finance", "--tag", "typo").
		says("from 2027-03-10 00:00 CET until 2027-03-13 00:00 CET", "No flow has the tag typo")
	u.runs("freeze", "list").says("close", "active")
	u.fails("run", "books").says("--override")
	u.runs("run", "books", "--override")
	u.runs("freeze", "delete", "close")
	u.runs("run", "books")
	u.fails("freeze", "set", "close", "--until", "tomorrow").says("is not a date")
}
