package marks

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

func bootID() (string, error) { return unix.Sysctl("kern.bootsessionuuid") }

func identityOf(file *os.File) (string, error) {
	var info unix.Stat_t
	err := unix.Fstat(int(file.Fd()), &info)
	return fmt.Sprint(info.Ino, info.Btim), err
}
