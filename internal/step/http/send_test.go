package httpstep

import (
	"net/url"
	"testing"
)

func TestAHostIsTheSameHoweverItsPortIsSpelt(t *testing.T) {
	for pair, want := range map[[2]string]bool{
		{"https://shop.test", "https://SHOP.test:443"}: true,
		{"http://shop.test:80", "http://shop.test"}:    true,
		{"http://shop.test", "https://shop.test"}:      true,
		{"https://shop.test", "http://shop.test"}:      false,
		{"https://shop.test", "http://shop.test:443"}:  false,
		{"https://shop.test", "https://shop.test:80"}:  false,
		{"https://shop.test", "https://eu.shop.test"}:  false,
	} {
		from, _ := url.Parse(pair[0])
		to, _ := url.Parse(pair[1])
		if got := sameHost(from, to); got != want {
			t.Errorf("%v: got %t", pair, got)
		}
	}
}
