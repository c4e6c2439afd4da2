package importer

import (
	"errors"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"

	"belfry/internal/problem"
)

// maxYAMLValues bounds the memory that a file takes while it is read, which is far more than its size.
const maxYAMLValues = 200_000

// eachDocument reads YAML or JSON, and passes over documents that are empty.
func eachDocument(text string, visit func(*yaml.Node)) error {
	values := 0
	for _, separator := range []string{"\n", ",", "[", "- "} {
		values += strings.Count(text, separator)
	}
	if values > maxYAMLValues {
		return problem.New("file", "the file has more than the limit of 200,000 lines and list entries; import it in parts")
	}
	decoder := yaml.NewDecoder(strings.NewReader(text))
	for {
		var document yaml.Node
		err := decoder.Decode(&document)
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil && strings.Contains(strings.ReplaceAll(text, "${{", ""), "{{"):
			return problem.New("file", "the file is not YAML (%s); if it is a Helm chart, import what helm template prints", yamlFault(err))
		case err != nil && strings.Contains(text, "\n\t"):
			return problem.New("file", "the file is not YAML (%s); YAML is indented with spaces, never tabs", yamlFault(err))
		case err != nil:
			return problem.New("file", "the file is not YAML: %s", yamlFault(err))
		case len(document.Content) > 0 && document.Content[0].ShortTag() != "!!null":
			visit(document.Content[0])
		}
	}
}

// yamlFault words an error of the YAML library without the names of Go's types.
func yamlFault(err error) string {
	mismatch, ok := errors.AsType[*yaml.TypeError](err)
	if !ok {
		return strings.TrimPrefix(err.Error(), "yaml: ")
	}
	place, fault, _ := strings.Cut(mismatch.Errors[0], ": ")
	if strings.HasPrefix(fault, "cannot unmarshal") {
		return place + " has the wrong kind of value"
	}
	return mismatch.Errors[0]
}
