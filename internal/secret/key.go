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

// LoadKey returns the given key or, if that is empty, the one in the data folder. Where there is
// neither, it makes one if mayMake is set, and else returns an error that wraps fs.ErrNotExist.
func LoadKey(given, folder string, mayMake bool) (string, error) {
	if key := strings.TrimSpace(given); key != "" {
		if len(key) < minKey {
			return "", fmt.Errorf("BELFRY_SECRET_KEY is shorter than %d characters; make one with: openssl rand -hex 32", minKey)
		}
		return key, nil
	}
	path := filepath.Join(folder, KeyFile)
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) && mayMake {
		err = makeKey(path)
		if err == nil {
			content, err = os.ReadFile(path)
		}
	}
	if err != nil {
		return "", fmt.Errorf("cannot load the secret key: %w", err)
	}
	key := KeyIn(content)
	if len(key) < minKey {
		return "", fmt.Errorf("%s does not hold a secret key; put it back from a backup", path)
	}
	return key, nil
}

// KeyIn returns the key that a key file holds.
func KeyIn(content []byte) string {
	return strings.TrimSpace(strings.TrimPrefix(string(content), "\ufeff"))
}

// makeKey has the key whole and on disk before it bears its name. Of replicas that start together
// in one folder, the first to finish decides the key.
func makeKey(path string) error {
	file, err := os.CreateTemp(filepath.Dir(path), KeyFile+".*")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(file.Name()) }()
	_, err = file.WriteString(rand.Text() + rand.Text() + "\n")
	if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	err = os.Link(file.Name(), path)
	if err == nil || errors.Is(err, fs.ErrExist) {
		return nil
	}
	// Some file systems have no links.
	return os.Rename(file.Name(), path)
}
