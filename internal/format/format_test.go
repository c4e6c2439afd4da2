package format_test

import (
	"testing"
	"time"

	"belfry/internal/format"
)

func TestWording(t *testing.T) {
	now := time.Date(2027, 3, 9, 19, 0, 0, 0, time.UTC)
	kolkata := time.FixedZone("Asia/Kolkata", 19800)
	newYear := time.Date(2027, 12, 31, 23, 0, 30, 0, time.UTC)
	for _, test := range []struct{ got, want string }{
		{format.Plural(1, "run"), "1 run"},
		{format.Plural(3104, "run"), "3,104 runs"},
		{format.Duration(0), "0 ms"},
		{format.Duration(-84 * time.Millisecond), "−84 ms"},
		{format.Duration(3199 * time.Millisecond), "3.1 s"},
		{format.Duration(2 * time.Second), "2 s"},
		{format.Duration(time.Minute - 1), "59 s"},
		{format.Duration(92 * time.Second), "1 min 32 s"},
		{format.Duration(2 * time.Hour), "2 h"},
		{format.Duration(76 * time.Hour), "3 d 4 h"},
		{format.Relative(now, now), "now"},
		{format.Relative(now.Add(18*time.Hour), now), "in 18 h"},
		{format.Relative(now.AddDate(0, 0, -1), now), "1 day ago"},
		{format.Relative(now.AddDate(0, 7, 0), now), "in 7 months"},
		{format.Relative(now.AddDate(400, 0, 0), now), "in 400 years"},
		{format.DateTime(now, now), "Tue 9 Mar, 19:00"},
		{format.DateTime(newYear.In(kolkata), now), "Sat 1 Jan 2028, 04:30:30"},
		{format.DateTime(time.Time{}, now), format.None},
		{format.Exact(now), "Tue 9 Mar 2027, 19:00:00.000 UTC"},
		{format.Exact(now.In(kolkata)), "Wed 10 Mar 2027, 00:30:00.000 Asia/Kolkata (UTC+05:30)"},
	} {
		if test.got != test.want {
			t.Errorf("got %q, want %q", test.got, test.want)
		}
	}
}
