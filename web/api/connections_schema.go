package api

import (
	"maps"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"belfry/internal/connection"
	"belfry/internal/connection/kinds"
	"belfry/internal/format"
)

// Schema implements huma.SchemaProvider.
func (ConnectionRequest) Schema(registry huma.Registry) *huma.Schema {
	return named(registry, "ConnectionRequest", connectionFields(true))
}

// Schema implements huma.SchemaProvider.
func (Connection) Schema(registry huma.Registry) *huma.Schema {
	fields := connectionFields(false)
	maps.Copy(fields, answerFields())
	return named(registry, "Connection", fields)
}

func named(registry huma.Registry, name string, fields map[string]*huma.Schema) *huma.Schema {
	registry.Map()[name] = &huma.Schema{Type: huma.TypeObject, Properties: fields}
	return &huma.Schema{Ref: "#/components/schemas/" + name}
}

func textSchema(description string) *huma.Schema {
	return &huma.Schema{Type: huma.TypeString, Description: description}
}

func textsSchema(description string) *huma.Schema {
	return &huma.Schema{Type: huma.TypeArray, Items: textSchema(""), Description: description}
}

// answerFields describes what an answer has beside the settings.
func answerFields() map[string]*huma.Schema {
	fields := map[string]*huma.Schema{
		"name":          textSchema(""),
		"destination":   textSchema("Where it leads."),
		"credentials":   textsSchema("The settings that are stored and never given back, such as auth.token."),
		"saved_at":      {Type: huma.TypeString, Format: "date-time"},
		"saved_by":      textSchema(""),
		"used_by":       textsSchema("The flows whose live version names it."),
		"withheld_from": textsSchema("Flows whose live version is an editor's, and fails until an admin activates or publishes it."),
		"trouble":       textSchema("Why its settings cannot be read, if so."),
	}
	for _, kind := range kinds.All {
		if informer, ok := kind.New().(connection.Informer); ok {
			for _, note := range informer.Notes() {
				fields[note.Name] = textSchema("For " + kind.Name + ". " + note.Hint)
			}
		}
	}
	return fields
}

// connectionFields describes the settings of all kinds, as their forms do.
func connectionFields(withCredentials bool) map[string]*huma.Schema {
	all := map[string]*huma.Schema{
		"kind":    textSchema("One of " + format.Joined(kinds.Names(), "and") + "."),
		"editors": {Type: huma.TypeBoolean, Description: "Lets editors use it, though not read it. Left out, it stays as it is, and is false for a new connection."},
	}
	usedBy := map[string][]string{}
	for _, kind := range kinds.All {
		for _, field := range kind.New().Fields() {
			if field.Credential && !withCredentials {
				continue
			}
			usedBy[field.Path] = append(usedBy[field.Path], kind.Name)
			schema := fieldSchema(field, format.Joined(usedBy[field.Path], "and"))
			outer, name, nested := strings.Cut(field.Path, ".")
			if !nested {
				all[field.Path] = schema
				continue
			}
			if all[outer] == nil {
				all[outer] = &huma.Schema{Type: huma.TypeObject, Properties: map[string]*huma.Schema{}}
			}
			all[outer].Properties[name] = schema
		}
	}
	return all
}

func fieldSchema(field connection.Field, kindNames string) *huma.Schema {
	description := strings.TrimSpace(field.Label + ", for " + kindNames + ". " + field.Hint)
	schema := textSchema(description)
	switch field.Shape {
	case connection.Number:
		schema.Type = huma.TypeInteger
	case connection.Words:
		schema = textsSchema(description)
	}
	for _, choice := range field.Choices() {
		schema.Enum = append(schema.Enum, choice)
	}
	schema.WriteOnly = field.Credential
	return schema
}
