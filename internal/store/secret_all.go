package store

// AllSealedSecrets returns every secret.
func (r *Reader) AllSealedSecrets() ([]*Secret, error) {
	return scanAll[Secret](r.db.Select("name, sealed"))
}
