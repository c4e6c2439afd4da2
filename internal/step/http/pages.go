package httpstep

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"belfry/internal/expression"
	"belfry/internal/format"
	"belfry/internal/step"
)

const (
	// mostPauses bounds how often one page is asked for again after a 429.
	mostPauses = 5
	// mostLog is how much is kept of what the pages have to say, as thousands may say the same.
	mostLog = 4 << 10
)

// A pagedExchange is the Attempt of a step with paginate. Its input is its first request.
type pagedExchange struct {
	*exchange
	paging *paging
	scope  expression.Scope
}

// prepare copies the scope, which the run goes on changing while the pages are fetched.
func (p *paging) prepare(first *exchange, scope *expression.Scope) step.Attempt {
	own := *scope
	own.Root = maps.Clone(scope.Root)
	if steps, ok := own.Root["steps"].(map[string]any); ok {
		own.Root["steps"] = maps.Clone(steps)
	}
	return &pagedExchange{exchange: first, paging: p, scope: own}
}

func (p *pagedExchange) Do(ctx context.Context, call *step.Call) step.Result {
	walk := func(first *exchange) step.Result {
		w := pageWalk{paging: p.paging, scope: &p.scope, first: first, asked: map[[sha256.Size]byte]int{}, list: newItemList(ctx)}
		defer w.list.remove()
		result := w.toTheEnd(ctx, call)
		result.Log = w.log.String() + result.Log
		return result
	}
	if p.connection != "" {
		return p.connected(ctx, call, walk)
	}
	return walk(p.exchange)
}

// A pageWalk goes through the pages of one list. Only one of them is in memory at a time.
type pageWalk struct {
	*paging
	scope *expression.Scope
	first *exchange
	// number is that of the page in hand, from 1.
	number int
	// asked has the number of each page by a digest of its address and body, as a cursor may be long.
	asked  map[[sha256.Size]byte]int
	list   *itemList
	paused time.Duration
	log    strings.Builder
}

func (w *pageWalk) toTheEnd(ctx context.Context, call *step.Call) step.Result {
	upcoming := w.first.request
	for w.number = 1; ; w.number++ {
		w.asked[digestOf(upcoming)] = w.number
		page, result := w.fetch(ctx, call, upcoming)
		if result.Err != nil {
			return w.failure(result, result.Err)
		}
		next, err := w.read(ctx, page)
		if err != nil {
			return w.failure(result, err)
		}
		if next == nil {
			return w.end(ctx, &page.answer)
		}
		if err := w.admit(next); err != nil {
			return w.failure(result, err)
		}
		upcoming = next
		// Whoever a redirect has led to has no say in an address that the step makes itself.
		if w.first.via != nil && (w.query != nil || w.json != nil) {
			w.first.via.strayed = false
		}
		w.list.releasePage(ctx)
	}
}

func digestOf(page *request) [sha256.Size]byte {
	return sha256.Sum256([]byte(page.url.Host + page.url.RequestURI() + " " + page.body))
}

// fetch waits out a rate limit that a later page meets, as a retry of the step would begin again and meet it again.
func (w *pageWalk) fetch(ctx context.Context, call *step.Call, upcoming *request) (*exchange, step.Result) {
	for pauses := 0; ; pauses++ {
		page := &exchange{request: upcoming, key: w.first.key, via: w.first.via}
		if w.number > 1 {
			page.key[0] += "/page-" + strconv.Itoa(w.number)
		}
		result := page.fetch(ctx, call)
		w.note(result.Log)
		result.Log = ""
		limited := w.number > 1 && page.answer.status == http.StatusTooManyRequests && result.RetryAfter > 0
		if !limited || pauses == mostPauses || !pause(ctx, result.RetryAfter) {
			return page, result
		}
		w.paused += result.RetryAfter
	}
}

// note keeps what a page's request has logged, such as a redirect.
func (w *pageWalk) note(log string) {
	if log == "" || w.log.Len() > mostLog {
		return
	}
	for line := range strings.Lines(log) {
		fmt.Fprintf(&w.log, "Page %d: %s", w.number, line)
	}
	if w.log.Len() > mostLog {
		w.log.WriteString("Later pages are left out of this log\n")
	}
}

// pause reports whether it could wait so long within the step's timeout.
func pause(ctx context.Context, length time.Duration) bool {
	deadline, limited := ctx.Deadline()
	if limited && time.Until(deadline) < length {
		return false
	}
	select {
	case <-time.After(length):
		return true
	case <-ctx.Done():
		return false
	}
}

// read adds a page's items to the list, and returns the next page's request or nil.
func (w *pageWalk) read(ctx context.Context, page *exchange) (*request, error) {
	if page.answer.status == http.StatusNoContent {
		return nil, nil
	}
	value := maps.Clone(page.answer.Value().(map[string]any))
	value["number"] = w.number
	w.scope.Root[ownPage.Name] = value
	defer delete(w.scope.Root, ownPage.Name)

	w.scope.Lenient = false
	found, err := w.items.Eval(w.scope)
	if err != nil {
		return nil, err
	}
	items, isList := found.([]any)
	if !isList && found != nil {
		return nil, errors.New("paginate.items must give a list, as in $.page.body.data")
	}
	if w.list.count == 0 {
		w.list.sample = slices.Clone(page.answer.Sample())
	}
	if err := w.list.add(ctx, items); err != nil {
		return nil, err
	}
	// Many APIs leave the cursor out of their last page. On a first page with items, a path that is absent is more likely misspelt.
	w.scope.Lenient = w.number > 1 || len(items) == 0
	return w.nextRequest(page)
}

// admit returns why the next page may not be fetched, if so.
func (w *pageWalk) admit(next *request) error {
	if earlier, seen := w.asked[digestOf(next)]; seen {
		return fmt.Errorf("the next page would be page %d again, so the list would never end", earlier)
	}
	if w.number >= w.max {
		return fmt.Errorf("the list has more than %s; raise paginate.max, or ask for fewer items or larger pages", format.Plural(w.max, "page"))
	}
	if w.first.via != nil {
		return w.first.via.api.Admit(next.url)
	}
	return nil
}

// failure has the output of the page that failed, and no items: part of a list would pass for the whole.
func (w *pageWalk) failure(result step.Result, err error) step.Result {
	result.Err = fmt.Errorf("page %d: %w", w.number, err)
	return result
}

func (w *pageWalk) end(ctx context.Context, last *response) step.Result {
	output, err := w.list.finish(ctx, last)
	if err != nil {
		return step.Result{Err: err}
	}
	log := format.Plural(w.list.count, "item") + " on " + format.Plural(w.number, "page") + "\n"
	if w.paused > 0 {
		log = "Waited " + format.Duration(w.paused) + " for the server's rate limit\n" + log
	}
	return step.Result{Output: output, Size: len(output.items) + len(last.body), Log: log}
}
