package cron

// FiresBefore counts the matching seconds of a day, on which the expression fires, before this second of it.
func (e *Expr) FiresBefore(clock int) int {
	hour := clock / 3600
	minute := clock / 60 % 60
	second := clock % 60
	perMinute := e.seconds.count()
	fires := e.hours.below(hour).count() * e.minutes.count() * perMinute
	if !e.hours.has(hour) {
		return fires
	}
	fires += e.minutes.below(minute).count() * perMinute
	if e.minutes.has(minute) {
		fires += e.seconds.below(second).count()
	}
	return fires
}
