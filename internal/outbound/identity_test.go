package outbound

import (
	"crypto/x509"
	"net/http"
	"sync"
	"testing"
)

func TestIdentitiesShareTheLimitButNoConnection(t *testing.T) {
	for _, scheme := range []string{"https", "h2"} {
		t.Run(scheme, func(t *testing.T) {
			t.Parallel()
			const limit = 8
			shared := Guard{}.ClientOf(limit)
			failPast(t, shared, limit)
			r := receive(t, shared, scheme, nil, slowly)
			var senders sync.WaitGroup
			for range 3 {
				identity := NewIdentity(shared.pool.tls.RootCAs, nil)
				t.Cleanup(identity.Close)
				senders.Go(func() { sendAll(t, identity.Within(shared), http.MethodGet, 20, r.URL) })
			}
			sendAll(t, shared, http.MethodGet, 20, r.URL)
			senders.Wait()

			distrustful := NewIdentity(x509.NewCertPool(), nil)
			t.Cleanup(distrustful.Close)
			if err := sendTo(t.Context(), distrustful.Within(shared), http.MethodGet, r.URL); !Lasting(err) {
				t.Errorf("one that trusts no authority got %v", err)
			}
		})
	}
}
