package notify

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"belfry/internal/outbound"
)

func TestARedirectNamesTheNewAddressUnlessItSaysThatTheMessageArrived(t *testing.T) {
	for _, status := range []int{301, 302, 303, 307, 308} {
		server := httptest.NewServer(http.RedirectHandler("/moved/s3cr3tpart?session=unknown", status))
		err := NewSender(outbound.Guard{}).Send(t.Context(), Channel{Kind: Webhook, URL: server.URL + "/s3cr3tpart"}, sample)
		server.Close()
		if status == http.StatusSeeOther && err == nil {
			continue
		}
		if status == http.StatusSeeOther || err == nil || !strings.Contains(err.Error(), " to "+server.URL+"/moved/***;") {
			t.Errorf("%d: %v", status, err)
		}
	}
}

func TestAMessageIsNotSentAgainUnseenWhenAKeptConnectionBreaks(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if _, password, _ := request.BasicAuth(); password != "pw" {
			w.WriteHeader(http.StatusUnauthorized)
		}
		if requests.Add(1) == 2 {
			panic(http.ErrAbortHandler)
		}
	}))
	defer server.Close()
	sender := NewSender(outbound.Guard{})
	channel := Channel{Kind: Webhook, URL: strings.Replace(server.URL, "://", "://me:pw@", 1)}
	first := sender.Send(t.Context(), channel, sample)
	second := sender.Send(t.Context(), channel, sample)
	if first != nil || second == nil || requests.Load() != 2 {
		t.Errorf("%v, then %v, in %d requests", first, second, requests.Load())
	}
}
