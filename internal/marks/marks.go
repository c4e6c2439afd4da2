// Package marks is a file of short entries that outlasts its process, at the cost of a copy in memory for each.
//
// Nothing is synced, so the file is whole only while the machine stays up. Read therefore refuses a file from
// before the machine last started, a copy of one, and one that is still being written.
package marks

import (
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"sync"

	"github.com/gofrs/flock"
)

const (
	// fileSize holds the entries of a burst of 10,000 runs twice over. Only the part in use takes up room.
	fileSize = 16 << 20
	// format changes whenever the layout of the file or of its entries does.
	format = "1"
)

// ErrClosed is the error of adding to a file that others may be reading.
var ErrClosed = errors.New("the file of marks is closed")

// A File takes entries. When it is full the oldest are lost, so what a reader finds is always
// every entry since some moment. It is safe for concurrent use.
type File struct {
	path string
	lock *flock.Flock

	mu     sync.Mutex
	memory []byte
	closed bool
	// withdrawn says that the file could not be written and was removed, so entries go nowhere.
	withdrawn bool
}

// Create makes a file with a name of its own in a folder, which it also makes.
func Create(dir string) (*File, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	path := filepath.Join(dir, rand.Text())
	f := &File{path: path, lock: flock.New(path, flock.SetFlag(os.O_CREATE|os.O_RDWR))}
	if err := f.create(); err != nil {
		f.Remove()
		return nil, err
	}
	return f, nil
}

func (f *File) create() error {
	if err := f.lock.Lock(); err != nil {
		return err
	}
	file, err := os.OpenFile(f.path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	stamp, err := stampOf(file)
	if err != nil {
		return err
	}
	if err := file.Truncate(fileSize); err != nil {
		return err
	}
	f.memory, err = mapFile(file)
	if err != nil {
		return err
	}
	return catchFault(func() { copy(f.memory, stamp) })
}

// stampOf differs for any other file, and for this one once the machine has restarted.
func stampOf(file *os.File) ([]byte, error) {
	boot, err := bootID()
	if err != nil {
		return nil, fmt.Errorf("cannot tell when the machine started: %w", err)
	}
	identity, err := identityOf(file)
	if err != nil {
		return nil, err
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%s %q %q", format, boot, identity))
	return sum[:], nil
}

// catchFault turns the signal that a full or failing disk sends for mapped memory into an error.
func catchFault(access func()) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the disk refused the file of marks: %v", cause)
		}
	}()
	access()
	return nil
}

// Name is what Read takes.
func (f *File) Name() string { return filepath.Base(f.path) }

// Append adds an entry. If it returns nil, no reader will find an earlier entry without this one:
// an entry that cannot be written takes all those before it along.
func (f *File) Append(entry []byte) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	switch {
	case f.closed:
		return ErrClosed
	case f.withdrawn:
		return nil
	}
	if err := catchFault(func() { ring(f.memory).add(entry) }); err != nil {
		return f.clear()
	}
	return nil
}

// Clear drops all entries, so that a quiet server keeps to the start of the file.
func (f *File) Clear() {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.closed && !f.withdrawn {
		_ = f.clear() // entries that stay are still true
	}
}

func (f *File) clear() error {
	if catchFault(ring(f.memory).clear) == nil {
		return nil
	}
	if err := os.Remove(f.path); err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	f.withdrawn = true
	return nil
}

// Close leaves the file to be read, as the end of the process would.
func (f *File) Close() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.closed = true
	if f.memory != nil {
		unmap(f.memory)
		f.memory = nil
	}
	_ = f.lock.Unlock()
}

// Remove closes the file and deletes it.
func (f *File) Remove() {
	f.Close()
	_ = os.Remove(f.path) // Sweep tries again
}

// Read returns the entries of a file, oldest first, and whether it is one that can be trusted.
// If so, the process that wrote it has closed it or died.
func Read(dir, name string) (entries [][]byte, trusted bool) {
	path := filepath.Join(dir, filepath.Base(name))
	if !unused(path) {
		return nil, false
	}
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return nil, false
	}
	defer func() { _ = file.Close() }()
	stamp, err := stampOf(file)
	if err != nil {
		return nil, false
	}
	if info, err := file.Stat(); err != nil || info.Size() != fileSize {
		return nil, false
	}
	memory, err := mapFile(file)
	if err != nil {
		return nil, false
	}
	defer unmap(memory)
	err = catchFault(func() {
		if slices.Equal(memory[:len(stamp)], stamp) {
			entries, trusted = ring(memory).entries()
		}
	})
	if err != nil {
		return nil, false
	}
	return entries, trusted
}

// unused reports whether a file exists and no process is writing it. The system drops the lock of one that dies.
func unused(path string) bool {
	lock := flock.New(path, flock.SetFlag(os.O_RDONLY))
	free, _ := lock.TryRLock()
	_ = lock.Unlock()
	return free
}

// Sweep removes the files that no process is writing, except those that are named.
func Sweep(dir string, keep []string) {
	files, _ := os.ReadDir(dir)
	for _, file := range files {
		path := filepath.Join(dir, file.Name())
		if !slices.Contains(keep, file.Name()) && unused(path) {
			_ = os.Remove(path) // the next sweep tries again
		}
	}
}
