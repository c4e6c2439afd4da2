// Package crashtest has only tests. They kill, freeze and starve real Belfry processes,
// and compare the ledger with what a receiver got.
package crashtest
