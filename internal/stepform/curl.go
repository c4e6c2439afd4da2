package stepform

import "net/url"

// Curl offers to fill in a request from a curl command. Path is that of its URL.
type Curl struct{ Path string }

func (Curl) Write(url.Values) {}
func (Curl) Read(*Posted)     {}
