package reference

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"belfry/templates"
	"belfry/web/api"
)

// apiReference lays out the OpenAPI document, so the page cannot differ from what is served.
func apiReference(spec *huma.OpenAPI) templates.APIReference {
	var reference templates.APIReference
	types := spec.Components.Schemas.Map()
	listedInline := map[string]bool{}
	for _, tag := range spec.Tags {
		group := templates.APIGroup{Name: tag.Name}
		for _, route := range slices.Sorted(maps.Keys(spec.Paths)) {
			for _, o := range api.Operations(spec.Paths[route]) {
				if o.Tags[0] == tag.Name {
					group.Operations = append(group.Operations, apiOperation(o, types, listedInline))
				}
			}
		}
		reference.Groups = append(reference.Groups, group)
	}
	for _, name := range slices.Sorted(maps.Keys(types)) {
		if !listedInline[name] {
			reference.Types = append(reference.Types, templates.APIType{Name: name, Fields: apiFields(types[name], "")})
		}
	}
	return reference
}

func apiOperation(o *huma.Operation, types map[string]*huma.Schema, listedInline map[string]bool) templates.APIOperation {
	view := templates.APIOperation{
		ID: o.OperationID, Method: o.Method, Path: o.Path, Summary: o.Summary, About: o.Description,
		Role: fmt.Sprint(o.Extensions[api.RoleExtension]), Status: fmt.Sprint(o.DefaultStatus),
		Answer: apiContent(o.Responses[fmt.Sprint(o.DefaultStatus)].Content),
	}
	for _, p := range o.Parameters {
		view.Inputs = append(view.Inputs, templates.APIField{
			Name: p.Name, In: p.In, About: cmp.Or(p.Description, p.Schema.Description), Type: apiTypeName(p.Schema), Required: p.Required,
		})
	}
	if o.RequestBody == nil {
		return view
	}
	if body := apiContent(o.RequestBody.Content); strings.HasSuffix(body.Link, "Request") {
		listedInline[body.Link] = true
		view.Inputs = append(view.Inputs, apiFields(types[body.Link], "body")...)
	} else {
		view.Body = body
	}
	return view
}

func apiContent(content map[string]*huma.MediaType) templates.APITypeName {
	kinds := slices.Sorted(maps.Keys(content))
	if len(kinds) == 0 {
		return templates.APITypeName{}
	}
	name := apiTypeName(content[kinds[0]].Schema)
	if len(kinds) > 1 || kinds[0] != "application/json" {
		name.Text += " (" + strings.Join(kinds, " or ") + ")"
	}
	return name
}

func apiFields(object *huma.Schema, in string) []templates.APIField {
	var fields []templates.APIField
	for _, name := range slices.Sorted(maps.Keys(object.Properties)) {
		field := object.Properties[name]
		fields = append(fields, templates.APIField{
			Name: name, In: in, About: field.Description, Type: apiTypeName(field),
			Required: in != "" && slices.Contains(object.Required, name),
		})
	}
	return fields
}

func apiTypeName(schema *huma.Schema) templates.APITypeName {
	switch {
	case schema.Ref != "":
		return templates.APITypeName{Text: path.Base(schema.Ref), Link: path.Base(schema.Ref)}
	case schema.Items != nil:
		name := apiTypeName(schema.Items)
		name.Text = "list of " + name.Text
		return name
	case schema.Enum != nil:
		return templates.APITypeName{Text: strings.Join(strings.Fields(strings.Trim(fmt.Sprint(schema.Enum), "[]")), " | ")}
	case schema.Format == "date-time":
		return templates.APITypeName{Text: "time"}
	}
	return templates.APITypeName{Text: cmp.Or(schema.Type, "any")}
}
