package flow

import "bytes"

// Equal reports whether two documents would be stored alike.
func (d Document) Equal(other Document) bool { return bytes.Equal(d.JSON(), other.JSON()) }
