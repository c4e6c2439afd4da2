package secret

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// KeyFile is the name, within the data folder, of the key that Belfry makes when it is given none.
const KeyFile = "secret.key"

// minKey keeps out passwords, which could be guessed from a stolen database.
const minKey = 16

// LoadKey returns the given key or, if that is empty, the one in the data folder, which it makes if need be.
func LoadKey(given, folder string) (string, error) {
	if key := strings.TrimSpace(given); key != "" {
		if len(key) < minKey {
			return "", fmt.Errorf("BELFRY_SECRET_KEY is shorter than %d characters; make one with: openssl rand -hex 32", minKey)
		}
		return key, nil
	}
	path := filepath.Join(folder, KeyFile)
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		content, err = makeKey(path)
	}
	if err != nil {
		return "", fmt.Errorf("load the secret key: %w", err)
	}
	key := strings.TrimSpace(strings.TrimPrefix(string(content), "\ufeff"))
	if len(key) < minKey {
		return "", fmt.Errorf("%s does not hold a secret key; put it back from a backup, or delete it if no secrets are stored", path)
	}
	return key, nil
}

// makeKey has the key on disk before anything is encrypted with it.
func makeKey(path string) ([]byte, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return nil, err
	}
	content := []byte(rand.Text() + rand.Text() + "\n")
	_, err = file.Write(content)
	if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
		return nil, errors.Join(err, os.Remove(path))
	}
	return content, nil
}
