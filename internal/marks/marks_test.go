package marks

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
)

func written(t *testing.T, entries ...string) (dir string, f *File) {
	t.Helper()
	dir = t.TempDir()
	f, err := Create(dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(f.Close)
	for _, entry := range entries {
		if err := f.Append([]byte(entry)); err != nil {
			t.Fatal(err)
		}
	}
	return dir, f
}

func expect(t *testing.T, dir, name string, wantTrusted bool, want string) {
	t.Helper()
	entries, trusted := Read(dir, name)
	if got := string(bytes.Join(entries, []byte(" "))); trusted != wantTrusted || got != want {
		t.Errorf("read %q, and trusted is %v", got, trusted)
	}
}

func TestAFileIsReadOnlyOnceItsWriterIsGone(t *testing.T) {
	dir, f := written(t, "one", "two")
	expect(t, dir, f.Name(), false, "")
	f.Close()
	expect(t, dir, f.Name(), true, "one two")
	if err := f.Append([]byte("three")); !errors.Is(err, ErrClosed) {
		t.Errorf("adding to a closed file gave %v", err)
	}
}

func TestOnlyTheFileItselfOnTheSameBootIsTrusted(t *testing.T) {
	for name, spoil := range map[string]func(path string, content []byte) error{
		"missing": func(path string, _ []byte) error { return os.Remove(path) },
		"emptied": func(path string, _ []byte) error { return os.Truncate(path, 0) },
		"cut":     func(path string, _ []byte) error { return os.Truncate(path, 4096) },
		"copied": func(path string, content []byte) error {
			return errors.Join(os.WriteFile(path+".copy", content, 0o600), os.Rename(path+".copy", path))
		},
		"from another boot": func(path string, content []byte) error {
			content[0]++
			return os.WriteFile(path, content, 0o600)
		},
		"with a damaged length": func(path string, content []byte) error {
			content[headerSize] = 200
			return os.WriteFile(path, content, 0o600)
		},
	} {
		t.Run(name, func(t *testing.T) {
			dir, f := written(t, "one")
			f.Close()
			content, err := os.ReadFile(f.path)
			if err := errors.Join(err, spoil(f.path, content)); err != nil {
				t.Fatal(err)
			}
			expect(t, dir, f.Name(), false, "")
		})
	}
}

func TestAnEntryThatTheDiskRefusesTakesTheEarlierOnesAlong(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("memory past a file's end stands in for a full disk only on Linux")
	}
	for _, left := range []int{os.Getpagesize(), 0} {
		dir, f := written(t, "one")
		err := errors.Join(os.Truncate(f.path, int64(left)), f.Append(make([]byte, os.Getpagesize())), f.Append([]byte("two")))
		if err != nil {
			t.Fatal(err)
		}
		f.Close()
		if left == 0 {
			expect(t, dir, f.Name(), false, "")
			continue
		}
		if err := os.Truncate(f.path, fileSize); err != nil {
			t.Fatal(err)
		}
		expect(t, dir, f.Name(), true, "two")
	}
}

func TestSweepSparesFilesInUseAndThoseNamed(t *testing.T) {
	dir, inUse := written(t)
	for _, name := range []string{"named", "stale"} {
		if err := os.WriteFile(filepath.Join(dir, name), nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	Sweep(dir, []string{"named"})
	left, _ := filepath.Glob(filepath.Join(dir, "*"))
	if !slices.Equal(left, []string{inUse.path, filepath.Join(dir, "named")}) {
		t.Errorf("%v are left", left)
	}
}

func TestARingHoldsTheLatestEntriesThatFit(t *testing.T) {
	const capacity = 80
	random := rand.New(rand.NewPCG(1, 2))
	r := make(ring, headerSize+capacity)
	var want [][]byte
	for i := range 5000 {
		if random.IntN(50) == 0 {
			r.clear()
			want = nil
		}
		entry := bytes.Repeat([]byte{byte(i)}, random.IntN(1+random.IntN(capacity+10)))
		r.add(entry)
		want = append(want, entry)
		for len(bytes.Join(want, nil))+lengthSize*len(want) > capacity {
			want = want[1:]
		}
		if got, whole := r.entries(); !whole || !slices.EqualFunc(got, want, bytes.Equal) {
			t.Fatalf("after %d entries it holds %v, want %v", i, got, want)
		}
	}
}

func FuzzADamagedRingIsReadWithoutAFault(f *testing.F) {
	seed := make(ring, headerSize+16)
	seed.add([]byte("one"))
	f.Add([]byte(seed))
	f.Fuzz(func(t *testing.T, content []byte) {
		r := make(ring, headerSize+16)
		copy(r, content)
		if entries, whole := r.entries(); !whole && entries != nil {
			t.Errorf("gave %q from a ring that is not whole", entries)
		}
	})
}
