package flow

import "slices"

// Secrets lists the secrets that the document names, in order. A run is given these and no others,
// so no expression reaches another, however it is written.
func (d Document) Secrets() []string {
	var names []string
	for i := range d.Steps {
		for _, ref := range d.Steps[i].Refs() {
			if len(ref.Path) > 1 && ref.Path[0] == "secrets" {
				names = append(names, ref.Path[1])
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
