// Package static holds the built browser assets. Their sources are in src, and "npm run build" refreshes dist.
package static

import (
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"io/fs"
	"sync"
)

//go:embed dist
var dist embed.FS

// Version is a hash of all the assets. It is part of their URLs, so browsers may keep them for ever.
var Version = sync.OnceValue(func() string {
	hash := sha256.New()
	// Embedded files are always readable.
	paths, _ := fs.Glob(dist, "dist/*")
	for _, path := range paths {
		content, _ := dist.ReadFile(path)
		hash.Write(content)
	}
	return hex.EncodeToString(hash.Sum(nil)[:5])
})

// URL returns the address of an asset such as "app.css".
func URL(name string) string { return "/static/" + Version() + "/" + name }

// Read returns the content of an asset.
func Read(name string) ([]byte, error) { return dist.ReadFile("dist/" + name) }
