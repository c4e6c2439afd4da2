package alert

import "belfry/internal/store"

// TellOfDisk sends the default channel a warning about the database's disk or, given "", word that it has room again.
func (s *Service) TellOfDisk(tx *store.Tx, warning string) error {
	defaults, err := LoadDefaults(&tx.Reader)
	if err != nil {
		return err
	}
	notice := &store.Notice{Channel: defaults.Channel, At: s.now(), Novel: true, Subject: "Belfry is running out of disk space", Detail: warning}
	if warning == "" {
		notice = &store.Notice{Channel: defaults.Channel, At: s.now(), Recovery: true, Subject: "Belfry has disk space again"}
	}
	return tx.AddNotices([]*store.Notice{notice})
}

// isOfDisk tells those notices from the rest, which are each of a flow.
func isOfDisk(notice *store.Notice) bool { return notice.Flow == "" }
