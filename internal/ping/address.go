package ping

import "regexp"

// address matches the end of any monitor's address, also where a listing has cut it short.
var address = regexp.MustCompile(`/ping/[0-9a-fA-F]{8}-[-0-9a-fA-F]{4,27}`)

// HasAddress reports whether text holds the address of a monitor.
func HasAddress(text string) bool { return address.MatchString(text) }

// HideAddresses takes the secret out of each monitor's address in text. A job that lists its machine's processes or crontab prints them all.
func HideAddresses(text string) string {
	return address.ReplaceAllLiteralString(text, "/ping/[address]")
}
