package store

import "belfry/internal/ledger"

// A Session is one signed-in browser.
type Session struct {
	Hash      string `gorm:"primaryKey"`
	UserID    int64
	ExpiresAt ledger.Millis
}

// SessionUser returns the user whose session has that hash and has not expired.
func (r *Reader) SessionUser(hash string, now ledger.Millis) (*User, error) {
	return findOne[User](r.db.Where("id = (SELECT user_id FROM sessions WHERE hash = ? AND expires_at > ?)", hash, now))
}

// AddSession stores a session and drops those that have expired.
func (tx *Tx) AddSession(session Session, now ledger.Millis) error {
	if err := tx.db.Where("expires_at <= ?", now).Delete(&Session{}).Error; err != nil {
		return err
	}
	return tx.db.Create(&session).Error
}

// EndSession signs one browser out.
func (tx *Tx) EndSession(hash string) error {
	return tx.db.Where("hash = ?", hash).Delete(&Session{}).Error
}

// EndSessionsOf signs a user out everywhere.
func (tx *Tx) EndSessionsOf(userID int64) error {
	return tx.db.Where("user_id = ?", userID).Delete(&Session{}).Error
}

// ExpireSessionsAndLinks ends every session, and has invitations expire at a past time.
func (tx *Tx) ExpireSessionsAndLinks(at ledger.Millis) error {
	if err := tx.db.Model(&Session{}).Where("expires_at > 0").Update("expires_at", 0).Error; err != nil {
		return err
	}
	return tx.db.Model(&Invitation{}).Where("expires_at > ?", at).Update("expires_at", at).Error
}

// A SignInAttempt counts the tries from one source until it expires.
type SignInAttempt struct {
	Source    string `gorm:"primaryKey"`
	Attempts  int64
	ExpiresAt ledger.Millis
}

// CountAttempt adds one to a source's count. A new count lasts until expires.
func (tx *Tx) CountAttempt(source string, now, expires ledger.Millis) (SignInAttempt, error) {
	var counted SignInAttempt
	if err := tx.db.Where("expires_at <= ?", now).Delete(&counted).Error; err != nil {
		return counted, err
	}
	err := tx.db.Raw(`INSERT INTO sign_in_attempts (source, attempts, expires_at) VALUES (?, 1, ?)
		ON CONFLICT (source) DO UPDATE SET attempts = sign_in_attempts.attempts + 1
		RETURNING source, attempts, expires_at`, source, expires).Scan(&counted).Error
	return counted, err
}

// ForgiveAttempts clears a source's count, and takes as many from the wider sources that counted them too.
func (tx *Tx) ForgiveAttempts(source string, wider ...string) error {
	var cleared int64
	if err := tx.db.Raw("DELETE FROM sign_in_attempts WHERE source = ? RETURNING attempts", source).Scan(&cleared).Error; err != nil {
		return err
	}
	return tx.db.Exec("UPDATE sign_in_attempts SET attempts = CASE WHEN attempts > ? THEN attempts - ? ELSE 0 END WHERE source IN ?",
		cleared, cleared, wider).Error
}

// ForgetAttempts clears the counts of the sources that start with prefix, which holds no LIKE wildcard.
func (tx *Tx) ForgetAttempts(prefix string) error {
	return tx.db.Where("source LIKE ?", prefix+"%").Delete(&SignInAttempt{}).Error
}
