package marks

import (
	"os"
	"unsafe"

	"golang.org/x/sys/windows"
)

// mapFile gives the first fileSize bytes of a file that is open for writing as memory.
func mapFile(file *os.File) ([]byte, error) {
	mapping, err := windows.CreateFileMapping(windows.Handle(file.Fd()), nil, windows.PAGE_READWRITE, 0, fileSize, nil)
	if err != nil {
		return nil, err
	}
	defer func() { _ = windows.CloseHandle(mapping) }() // the view keeps it alive
	address, err := windows.MapViewOfFile(mapping, windows.FILE_MAP_WRITE, 0, 0, fileSize)
	if err != nil {
		return nil, err
	}
	return unsafe.Slice((*byte)(unsafe.Add(nil, address)), fileSize), nil
}

func unmap(memory []byte) { _ = windows.UnmapViewOfFile(uintptr(unsafe.Pointer(&memory[0]))) }
