package capacity

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"
)

// mostSpooled bounds what one server keeps in its spool.
const mostSpooled = 4 << 30

// A Spool is a folder where large data waits for memory. A nil one takes nothing.
type Spool struct {
	// DiskIsShort, unless it is nil, reports whether the rest of the disk must be left to others.
	DiskIsShort func() bool

	dir  string
	used atomic.Int64
}

// NewSpool returns a spool in a folder, which is made when it is first needed.
func NewSpool(dir string) *Spool { return &Spool{dir: dir} }

func (s *Spool) full() bool {
	return s.used.Load() >= mostSpooled || s.DiskIsShort != nil && s.DiskIsShort()
}

// Tidy removes what a crash left: the files that have not been written to for some time.
func (s *Spool) Tidy(age time.Duration) {
	entries, _ := os.ReadDir(s.dir) // there may be no folder yet
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) >= age {
			_ = os.Remove(filepath.Join(s.dir, entry.Name()))
		}
	}
}

// A SpoolFile is one piece of data. It may hold secrets, so it is encrypted with a key that dies with the process.
// It is open only while it is written or read, as thousands may be waiting.
type SpoolFile struct {
	spool  *Spool
	path   string
	size   int
	block  cipher.Block
	stream cipher.Stream
	sealed []byte
}

// NewFile returns an empty file, which the caller must remove.
func (s *Spool) NewFile() *SpoolFile {
	f := &SpoolFile{spool: s}
	if s != nil {
		key := make([]byte, 16)
		_, _ = rand.Read(key)           // it never fails
		f.block, _ = aes.NewCipher(key) // nor does this, for a key of that length
		f.stream = f.newStream()
		f.path = filepath.Join(s.dir, rand.Text())
	}
	return f
}

// newStream needs no nonce, as no key serves a second file.
func (f *SpoolFile) newStream() cipher.Stream {
	return cipher.NewCTR(f.block, make([]byte, aes.BlockSize))
}

// Append reports whether there was room on the disk. If not, the file is as it was and takes no more.
func (f *SpoolFile) Append(data []byte) bool {
	if f.spool == nil || f.spool.full() {
		return false
	}
	if f.size == 0 && os.MkdirAll(f.spool.dir, 0o700) != nil {
		return false
	}
	file, err := os.OpenFile(f.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return false
	}
	f.sealed = append(f.sealed[:0], data...)
	f.stream.XORKeyStream(f.sealed, f.sealed)
	_, err = file.Write(f.sealed)
	if errors.Join(err, file.Close()) != nil {
		return false
	}
	f.size += len(data)
	f.spool.used.Add(int64(len(data)))
	return true
}

// Bytes reads back all that was appended.
func (f *SpoolFile) Bytes() ([]byte, error) {
	if f.size == 0 {
		return nil, nil
	}
	data, err := os.ReadFile(f.path)
	if err == nil && len(data) < f.size {
		err = errors.New("its file is cut short")
	}
	if err != nil {
		return nil, fmt.Errorf("what was kept on disk cannot be read back: %w", err)
	}
	data = data[:f.size]
	f.newStream().XORKeyStream(data, data)
	return data, nil
}

// Remove deletes the file.
func (f *SpoolFile) Remove() {
	if f.spool != nil {
		_ = os.Remove(f.path) // it may never have been made
		f.spool.used.Add(-int64(f.size))
	}
}
