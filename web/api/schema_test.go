package api_test

import (
	"net/http"
	"regexp"
	"slices"
	"testing"

	"belfry/internal/schedule"
	"belfry/web/api"
)

func TestFlowSchemaDescribesEveryField(t *testing.T) {
	_, registry := api.FlowSchema()
	for name, object := range registry.Map() {
		for field, schema := range object.Properties {
			if schema.Description == "" {
				t.Errorf("%s.%s has no description", name, field)
			}
		}
	}
	for _, kind := range schedule.Kinds() {
		if !slices.Contains(registry.Map()["FlowRule"].Properties["kind"].Enum, any(kind)) {
			t.Errorf("the schema lacks the kind of rule %q", kind)
		}
	}
}

func TestDescriptionsAreServedWithNothingFromElsewhere(t *testing.T) {
	c := newCaller(t)
	c.site.Stranger().Get("/api/v1/flow.schema.json").Want(http.StatusOK, `"$ref": "#/$defs/FlowDocument"`, `"FlowRule": {`)
	spec := decode[struct {
		Paths map[string]map[string]struct {
			OperationID, Summary string
			Role                 string `json:"x-role"`
		}
	}](t, c.site.Stranger().Get("/api/v1/openapi.json"))
	page := c.Get("/api").Want(http.StatusOK, "Publish the draft").Lacks(`src="http`, `href="http`)
	for path, operations := range spec.Paths {
		for method, operation := range operations {
			if page.Want(http.StatusOK, `id="`+operation.OperationID+`"`); operation.Role == "" || operation.Summary == "" {
				t.Errorf("%s %s lacks a role or a summary", method, path)
			}
		}
	}
	for _, link := range regexp.MustCompile(`href="#([^"]+)"`).FindAllStringSubmatch(page.Body, -1) {
		page.Want(http.StatusOK, `id="`+link[1]+`"`)
	}
}

func TestEveryOperationThatActsDescribesItsRepeatKey(t *testing.T) {
	type parameter struct{ Name, In string }
	spec := decode[struct {
		Paths map[string]map[string]struct{ Parameters []parameter }
	}](t, newCaller(t).site.Stranger().Get("/api/v1/openapi.json"))
	for path, operations := range spec.Paths {
		for method, operation := range operations {
			if described := slices.Contains(operation.Parameters, parameter{"Idempotency-Key", "header"}); described == (method == "get") {
				t.Errorf("%s %s has the parameters %v", method, path, operation.Parameters)
			}
		}
	}
}
