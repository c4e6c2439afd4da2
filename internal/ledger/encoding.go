package ledger

import "encoding/binary"

// Encoded is a string of varints.
type Encoded []byte

func appendNumbers(data []byte, values ...int64) []byte {
	for _, value := range values {
		data = binary.AppendVarint(data, value)
	}
	return data
}

// next takes the first number. Past the end, or past damage, every number is 0.
func (n *Encoded) next() int64 {
	value, size := binary.Varint(*n)
	if size <= 0 {
		size = len(*n)
	}
	*n = (*n)[size:]
	return value
}
