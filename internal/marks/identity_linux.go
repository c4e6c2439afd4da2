package marks

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

func bootID() (string, error) {
	id, err := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return string(id), err
}

// identityOf adds the time of birth where the file system keeps one, as the number of a deleted file is soon given again.
func identityOf(file *os.File) (string, error) {
	var plain unix.Stat_t
	if err := unix.Fstat(int(file.Fd()), &plain); err != nil {
		return "", err
	}
	var extended unix.Statx_t
	err := unix.Statx(int(file.Fd()), "", unix.AT_EMPTY_PATH, unix.STATX_BTIME, &extended)
	if err != nil || extended.Mask&unix.STATX_BTIME == 0 {
		return fmt.Sprint(plain.Ino), nil
	}
	return fmt.Sprint(plain.Ino, extended.Btime.Sec, extended.Btime.Nsec), nil
}
