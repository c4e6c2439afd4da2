package store

// A Calendar is a shared calendar. Definition is a calendar.Definition as JSON.
type Calendar struct {
	Name       string `gorm:"primaryKey"`
	Definition string
}

// Calendar returns the stored calendar with this name.
func (r *Reader) Calendar(name string) (*Calendar, error) {
	return scanOne[Calendar](r.db.Where("name = ?", Text(name)))
}

// SaveCalendar stores a calendar, in place of any with its name.
func (tx *Tx) SaveCalendar(calendar *Calendar) error {
	_, err := insertAll(tx, []*Calendar{calendar}, "ON CONFLICT (name) DO UPDATE SET definition = excluded.definition")
	return err
}
