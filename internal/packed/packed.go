// Package packed compresses JSON for keeping. It is zstd, whose first bytes no JSON begins with,
// so packed and plain values can lie side by side.
package packed

import (
	"bytes"
	"fmt"
	"sync"

	"github.com/klauspost/compress/zstd"
)

// shortest is the least that is worth packing. Below it, the saving is small beside the row that holds the value.
const shortest = 1024

// longest bounds what a damaged value can unpack to. Neither database holds a longer one.
const longest = 1 << 30

var magic = []byte{0x28, 0xb5, 0x2f, 0xfd}

// Both are made at first use, as they hold tables. They fail only for options that are not valid.
var (
	encoder = sync.OnceValue(func() *zstd.Encoder {
		made, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithWindowSize(1<<20), zstd.WithLowerEncoderMem(true),
			zstd.WithAllLitEntropyCompression(true))
		return made
	})
	decoder = sync.OnceValue(func() *zstd.Decoder {
		made, _ := zstd.NewReader(nil, zstd.WithDecoderMaxMemory(longest))
		return made
	})
)

// Pack returns JSON compressed or, where that saves little, the same slice.
func Pack(plain []byte) []byte {
	if len(plain) < shortest {
		return plain
	}
	compressed := encoder().EncodeAll(plain, make([]byte, 0, len(plain)/4))
	if len(compressed) >= len(plain) {
		return plain
	}
	return compressed
}

// HeadSize is how much of the start of a value Size needs.
const HeadSize = zstd.HeaderMaxSize

// Size is how long a value is once unpacked, by its start and its own length.
func Size(head []byte, length int) int {
	var header zstd.Header
	if header.Decode(head) != nil || !header.HasFCS {
		return length
	}
	return int(min(header.FrameContentSize, longest))
}

// Unpack returns the JSON that Pack was given.
func Unpack(value []byte) ([]byte, error) {
	if !bytes.HasPrefix(value, magic) {
		return value, nil
	}
	plain, err := decoder().DecodeAll(value, nil)
	if err != nil {
		return nil, fmt.Errorf("unpacking: %w", err)
	}
	return plain, nil
}
