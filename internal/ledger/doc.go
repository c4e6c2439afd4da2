// Package ledger is the vocabulary of the ledger: instants, statuses, sources, pauses, and the times and
// figures that its rows stand for. It knows no database, so pages and the API can share it with the store.
package ledger
