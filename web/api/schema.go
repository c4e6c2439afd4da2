package api

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"sync"

	"github.com/danielgtaylor/huma/v2"

	"belfry/internal/app/access"
	"belfry/internal/auth"
	"belfry/internal/flow"
)

func (s *server) descriptionRoutes() {
	s.group("Descriptions")
	serve := func(id, name, summary, contentType string, value func() any) {
		encoded := sync.OnceValues(func() ([]byte, error) { return json.MarshalIndent(value(), "", "  ") })
		operation := handle(s, op{id: id, route: "GET /" + name, action: access.Enter, summary: summary},
			func(context.Context, auth.Actor, *none) (*file, error) {
				body, err := encoded()
				return &file{ContentType: contentType, Body: body}, err
			})
		answersWith(operation, contentType, &huma.Schema{Type: huma.TypeObject})
	}
	serve("getOpenAPI", "openapi.json", "Get the OpenAPI document", "application/openapi+json", func() any { return s.huma.OpenAPI() })
	serve("getFlowSchema", "flow.schema.json", "Get the JSON Schema of flow files", "application/schema+json", func() any {
		schema, _ := FlowSchema()
		return schema
	})
}

// answersWith states the body of an operation that writes its own.
func answersWith(operation *huma.Operation, contentType string, schema *huma.Schema) {
	operation.Responses["200"].Content = map[string]*huma.MediaType{contentType: {Schema: schema}}
}

// takes states the body of an operation that reads its own.
func takes(operation *huma.Operation, schema *huma.Schema, contentTypes ...string) {
	operation.RequestBody.Content = map[string]*huma.MediaType{}
	for _, contentType := range contentTypes {
		operation.RequestBody.Content[contentType] = &huma.MediaType{Schema: schema}
	}
}

// FlowSchema returns the JSON Schema of flow files, and the registry that resolves its references.
func FlowSchema() (*huma.Schema, huma.Registry) {
	registry := huma.NewMapRegistry("#/$defs/", schemaName)
	schema := describeDocument(registry)
	schema.Title = "Belfry flow"
	schema.Extensions = map[string]any{"$schema": "https://json-schema.org/draft/2020-12/schema", "$defs": registry.Map()}
	return schema, registry
}

// schemaName tells the parts of a document from the API's own types of the same name.
func schemaName(t reflect.Type, hint string) string {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch t {
	case flow.StoredStep():
		return "FlowStep"
	case flow.StoredTrigger():
		return "FlowTrigger"
	}
	name := huma.DefaultSchemaNamer(t, hint)
	if strings.HasPrefix(t.PkgPath(), "belfry/internal/step/") || strings.HasPrefix(t.PkgPath(), "belfry/internal/trigger/") {
		return "Flow" + name
	}
	switch t.PkgPath() {
	case "belfry/internal/flow", "belfry/internal/schedule":
		return "Flow" + name
	case "belfry/internal/notify":
		return name + "Settings"
	case "belfry/internal/calendar":
		return "Calendar" + name
	}
	return name
}

// describeDocument adds the flow document to a registry, with documentFields, and returns a reference to it.
func describeDocument(registry huma.Registry) *huma.Schema {
	registry.RegisterTypeAlias(reflect.TypeFor[flow.Step](), flow.StoredStep())
	registry.RegisterTypeAlias(reflect.TypeFor[flow.Trigger](), flow.StoredTrigger())
	registry.RegisterTypeAlias(reflect.TypeFor[flow.Schedule](), flow.StoredTrigger())
	reference := registry.Schema(reflect.TypeFor[flow.Document](), true, "")
	for path, about := range documentFields {
		owner, name, _ := strings.Cut(path, ".")
		field := registry.Map()["Flow"+owner].Properties[name]
		if field == nil {
			panic(fmt.Sprintf("the flow document has no field %s", path))
		}
		var choices string
		field.Description, choices, _ = strings.Cut(about, " | ")
		values := field
		if field.Items != nil {
			values = field.Items
		}
		for choice := range strings.FieldsSeq(choices) {
			values.Enum = append(values.Enum, choice)
		}
		if path == "Alert.after" {
			acceptScalars(field)
		}
		if path == "Document.lock" {
			*field = huma.Schema{Description: field.Description, AnyOf: []*huma.Schema{{Type: huma.TypeString}, {Ref: field.Ref}}}
		}
		field.PrecomputeMessages()
	}
	for name, object := range registry.Map() {
		if strings.HasPrefix(name, "Flow") {
			acceptScalarsInMaps(object)
		}
	}
	return reference
}

func acceptScalarsInMaps(object *huma.Schema) {
	for _, field := range object.Properties {
		if values, ok := field.AdditionalProperties.(*huma.Schema); ok && values.Type == huma.TypeString {
			acceptScalars(values)
			values.PrecomputeMessages()
		}
	}
}

// acceptScalars allows for text that people write in YAML without quotes, as in "PORT: 8080".
func acceptScalars(text *huma.Schema) {
	text.Type = ""
	text.AnyOf = []*huma.Schema{{Type: huma.TypeString}, {Type: huma.TypeNumber}, {Type: huma.TypeBoolean}}
}
