//go:build !unix

package outbound

import "math"

func fileLimit() int { return math.MaxInt32 }
