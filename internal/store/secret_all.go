package store

// AllSealedSecrets returns every secret.
func (r *Reader) AllSealedSecrets() ([]*Secret, error) {
	return findAll[Secret](r.db.Select("name, sealed"))
}
