package main

import (
	"fmt"
	"math/rand/v2"
)

// answerOf is a JSON list of orders of about that many bytes. Its IDs and amounts are random, so it compresses as real answers do.
func answerOf(size int) []byte {
	random := rand.New(rand.NewPCG(1, 2))
	states := []string{"open", "paid", "shipped", "refunded"}
	answer := []byte(`{"orders":[`)
	for len(answer) < size {
		answer = fmt.Appendf(answer, `{"id":"%016x","customer":%d,"state":%q,"total":%.2f,"created_at":"2027-01-%02dT%02d:%02d:00Z","gift":false},`,
			random.Uint64(), random.IntN(100_000), states[random.IntN(len(states))], 500*random.Float64(), 1+random.IntN(28), random.IntN(24), random.IntN(60))
	}
	return append(answer, "{}]}"...)
}
