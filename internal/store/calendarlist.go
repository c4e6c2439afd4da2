package store

import (
	"fmt"

	"gorm.io/gorm"
)

// Calendars returns the stored calendars, by name.
func (r *Reader) Calendars() ([]*Calendar, error) { return scanAll[Calendar](r.db.Order("name")) }

// DeleteCalendar removes a calendar, whether or not it is in use.
func (tx *Tx) DeleteCalendar(name string) error {
	return tx.db.Where("name = ?", name).Delete(&Calendar{}).Error
}

// CalendarsFiredBy names the calendars, stored or built in, that a live or trial trigger goes by.
func (r *Reader) CalendarsFiredBy() (names []string, err error) {
	if err := r.db.Raw("SELECT DISTINCT calendar FROM triggers WHERE calendar <> ''").Scan(&names).Error; err != nil {
		return nil, fmt.Errorf("finding the calendars in use: %w", err)
	}
	return names, nil
}

// FlowsFiringBy returns up to limit of the flows with a live or trial trigger that goes by a calendar.
func (r *Reader) FlowsFiringBy(calendar string, limit int) ([]*Flow, error) {
	users := gorm.Expr("SELECT DISTINCT flow_id FROM triggers WHERE calendar <> '' AND calendar = ? LIMIT ?", Text(calendar), limit)
	return scanAll[Flow](r.db.Where("id IN (?)", users))
}

// DraftsWithCalendars returns, by flow, up to limit drafts that are not live and may name a calendar.
func (r *Reader) DraftsWithCalendars(limit int) (map[int64]string, error) {
	var ids []int64
	err := r.db.Raw(`SELECT id FROM `+r.indexed("flows", "flows_differing")+` WHERE differs AND deleted_at = 0
		AND EXISTS (SELECT 1 FROM drafts WHERE flow_id = flows.id AND (document LIKE '%"calendar":%' OR document LIKE '%addBusinessDays%')) LIMIT ?`, limit).Scan(&ids).Error
	if err != nil {
		return nil, fmt.Errorf("finding drafts with calendars: %w", err)
	}
	return r.Drafts(ids)
}

// CalendarNames returns the names of the stored calendars, in order.
func (r *Reader) CalendarNames() (names []string, err error) {
	err = r.db.Model(&Calendar{}).Order("name").Pluck("name", &names).Error
	return names, err
}
