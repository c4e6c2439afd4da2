package flowstate

import (
	"bytes"
	"encoding/json"
	"slices"

	"belfry/internal/expression"
	"belfry/internal/secret"
)

const sealLabel = "flow state"

// A Value is what is stored under a name. The zero Value stands for none.
type Value struct {
	// Shown is its JSON, with secrets and credentials masked.
	Shown json.RawMessage `json:"value,omitempty"`
	// Sealed is, encrypted, the real value where masking changed it, and RealSize the length of that as JSON.
	Sealed   []byte `json:"sealed,omitempty"`
	RealSize int    `json:"size,omitempty"`
	// Secrets names those of the run that sealed it. Whoever may not have them may not have what they gave access to.
	Secrets []string `json:"secrets,omitempty"`
}

// Hidden reports whether nothing of the value is shown.
func (v Value) Hidden() bool { return v.Sealed != nil && string(v.Shown) == `"`+secret.Mask+`"` }

func (v Value) size() int {
	if v.Sealed != nil {
		return v.RealSize
	}
	return len(v.Shown)
}

func (v Value) same(other Value) bool {
	return bytes.Equal(v.Shown, other.Shown) && bytes.Equal(v.Sealed, other.Sealed)
}

// Opened is a real value, with the parts of it that a run must mask.
type Opened struct {
	Value                any
	Secrets, Credentials []string
}

type sealedValue struct {
	Value       json.RawMessage `json:"value"`
	Secrets     []string        `json:"secrets"`
	Credentials []string        `json:"credentials"`
}

// Open returns the real value.
func (v Value) Open(box *secret.Box) (Opened, error) {
	content := sealedValue{Value: v.Shown}
	if v.Sealed != nil {
		opened, err := box.Open(sealLabel, v.Sealed)
		if err != nil {
			return Opened{}, err
		}
		content = sealedValue{}
		if err := json.Unmarshal(opened, &content); err != nil {
			return Opened{}, err
		}
	}
	value, err := expression.FromExactJSON(content.Value)
	return Opened{Value: value, Secrets: content.Secrets, Credentials: content.Credentials}, err
}

// A Protection turns plain values into Values that show no more than a run would.
type Protection struct {
	Box *secret.Box
	// Secrets hides the stored secrets, and Mask also the credentials that are known.
	Secrets, Mask *secret.Masker
	// SecretNames becomes Value.Secrets.
	SecretNames []string
	// Hides says which names' values are hidden whole.
	Hides func(name string) bool
}

// Values protects values by name.
func (p Protection) Values(plain map[string]any) map[string]Value {
	_, findings := secret.Conceal(plain)
	p.Mask = p.Mask.With(findings.Values...)
	values := make(map[string]Value, len(plain))
	for name, value := range plain {
		values[name] = p.value(name, value)
	}
	return values
}

func (p Protection) value(name string, plain any) Value {
	encoded := expression.AppendJSON(nil, plain)
	masked, changed := p.Mask.Value(plain)
	// The name is what makes a credential of a value such as that of refresh_token.
	named, findings := secret.Conceal(map[string]any{name: masked})
	hidden := p.Hides(name)
	if !changed && !findings.Any && !hidden {
		return Value{Shown: encoded}
	}
	shown := named.(map[string]any)[name]
	content := sealedValue{Value: encoded, Secrets: p.Secrets.Found(plain), Credentials: p.Mask.Found(plain)}
	if hidden {
		shown = secret.Mask
		content.Credentials = slices.Concat(content.Credentials, secret.Tokens(plain))
	}
	return Value{
		Shown:    expression.AppendJSON(nil, shown),
		Sealed:   p.Box.Seal(sealLabel, Encode(content)),
		RealSize: len(encoded),
		Secrets:  p.SecretNames,
	}
}
