package marks

import (
	"fmt"
	"os"
	"time"

	"golang.org/x/sys/windows"
)

// bootID is when the machine started, which is known only roughly. Two readings that differ all the same cost no more than a restart would.
func bootID() (string, error) {
	started := time.Now().Add(-windows.DurationSinceBoot())
	return fmt.Sprint(started.Truncate(5 * time.Second).Unix()), nil
}

func identityOf(file *os.File) (string, error) {
	var info windows.ByHandleFileInformation
	err := windows.GetFileInformationByHandle(windows.Handle(file.Fd()), &info)
	return fmt.Sprint(info.VolumeSerialNumber, info.FileIndexHigh, info.FileIndexLow, info.CreationTime), err
}
