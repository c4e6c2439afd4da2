package web

import (
	"github.com/a-h/templ"

	"belfry/internal/schedule"
	"belfry/templates"
)

func (s *Server) editTrigger(*panel, *schedule.Trigger) error { return nil }

func (s *Server) triggerPanel(p *panel, _ int) (templ.Component, error) {
	return templates.Problems(p.Problems), nil
}
