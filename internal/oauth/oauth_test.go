package oauth_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"belfry/internal/oauth"
	"belfry/internal/outbound"
)

type rig struct {
	*oauth.Tokens
	client  oauth.Client
	elapsed atomic.Int64
	asked   atomic.Int64
}

func newRig(t *testing.T, serve func(w http.ResponseWriter, request *http.Request, number int64)) *rig {
	r := &rig{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		serve(w, request, r.asked.Add(1))
	}))
	sender := outbound.Guard{}.Client()
	r.Tokens = oauth.NewTokens(sender, func() time.Time { return time.Unix(0, r.elapsed.Load()) })
	r.client = oauth.Client{TokenURL: server.URL, ID: "belfry", Secret: "open sesame", Scopes: "read write"}
	t.Cleanup(server.Close)
	t.Cleanup(sender.Close)
	t.Cleanup(r.Close)
	return r
}

func (r *rig) want(t *testing.T, want string) {
	t.Helper()
	if got, err := r.Get(t.Context(), r.client); got != want || err != nil {
		t.Fatalf("got %q, %v, want %q", got, err, want)
	}
}

func TestATokenIsKeptUntilJustBeforeItsEndOrUntilItIsRefused(t *testing.T) {
	r := newRig(t, func(w http.ResponseWriter, _ *http.Request, number int64) {
		fmt.Fprintf(w, `{"access_token": "t%d", "expires_in": 3600}`, number)
	})
	r.want(t, "t1")
	r.elapsed.Store(int64(58 * time.Minute))
	r.want(t, "t1")
	r.elapsed.Store(int64(59*time.Minute + 30*time.Second))
	r.want(t, "t2")
	r.Refused(r.client, "t1")
	r.want(t, "t2")
	r.Refused(r.client, "t2")
	r.want(t, "t3")
}

func TestAServerThatWantsTheSecretInTheFormGetsItThere(t *testing.T) {
	r := newRig(t, func(w http.ResponseWriter, request *http.Request, number int64) {
		if request.FormValue("client_secret") != "open sesame" || request.FormValue("scope") != "read write" {
			w.WriteHeader(http.StatusUnauthorized)
		}
		fmt.Fprintf(w, `{"access_token": "t%d"}`, number)
	})
	r.want(t, "t2")
	r.Refused(r.client, "t2")
	r.want(t, "t3")
}

func TestAFailureNamesItsCauseAndNoSecret(t *testing.T) {
	for _, test := range []struct {
		status     int
		body, want string
		passing    bool
	}{
		{401, `{"error": "invalid_client", "error_description": "open sesame is wrong"}`, "401 Unauthorized: invalid_client: *** is wrong", false},
		{503, `try later`, "503 Service Unavailable: try later", true},
		{307, ``, "307", false},
		{200, `{"token": "a"}`, "holds no token", false},
	} {
		r := newRig(t, func(w http.ResponseWriter, request *http.Request, _ int64) {
			if request.URL.Path != "/" {
				t.Error("a redirect was followed")
			}
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(test.status)
			fmt.Fprint(w, test.body)
		})
		_, err := r.Get(t.Context(), r.client)
		if err == nil || !strings.Contains(err.Error(), test.want) || oauth.Passing(err) != test.passing {
			t.Errorf("got %v, want %s", err, test.want)
		}
	}
}

func TestTheFailureOfOneWayToSendTheSecretDoesNotHideTheOthers(t *testing.T) {
	for status, passing := range map[int]bool{http.StatusBadRequest: false, http.StatusServiceUnavailable: true} {
		r := newRig(t, func(w http.ResponseWriter, request *http.Request, _ int64) {
			header := request.Header.Get("Authorization")
			if header == "" {
				http.Error(w, "unknown client", http.StatusUnauthorized)
				return
			}
			http.Error(w, "no such scope for "+header, status)
		})
		_, err := r.Get(t.Context(), r.client)
		got := fmt.Sprint(err)
		if !strings.Contains(got, "no such scope") || !strings.Contains(got, "unknown client") || !strings.Contains(got, "***") || oauth.Passing(err) != passing {
			t.Errorf("after %d: got %v", status, err)
		}
	}
}

func TestACallerThatGivesUpLeavesTheRequestToOthers(t *testing.T) {
	release := make(chan struct{})
	r := newRig(t, func(w http.ResponseWriter, _ *http.Request, number int64) {
		<-release
		fmt.Fprintf(w, `{"access_token": "t%d"}`, number)
	})
	canceled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := r.Get(canceled, r.client); err == nil {
		t.Error("it waited")
	}
	close(release)
	r.want(t, "t1")
}
