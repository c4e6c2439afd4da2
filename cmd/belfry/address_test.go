package main

import (
	"net/http"
	"strings"
	"testing"
)

func TestAddressPrintsOnlyTheAddressAndTellsOfRefusals(t *testing.T) {
	u := connect(t)
	u.runs("apply", "--publish", folderOf(t, "orders.yaml", "name: Orders\ntriggers: [{id: in, webhook: {}}]\nsteps: [{id: a, set: {b: c}}]"))
	send := func(address printed, body string, status int) {
		u.site.Stranger().Do(http.MethodPost, strings.TrimSpace(address.out), "application/json", strings.NewReader(body)).Want(status)
	}
	first := u.runs("address", "orders", "in")
	send(first, "{", http.StatusBadRequest)
	second := u.runs("address", "orders", "in", "--rotate", "--catch").says("1 refused with 400")
	send(first, "{}", http.StatusNotFound)
	send(second, `{"order": 7}`, http.StatusAccepted)
	u.runs("address", "orders", "in", "--json").says(`"order": 7`)
	u.fails("address", "orders", "out").says(`no trigger "out"`)
}
