//go:build !linux && !darwin && !windows

package marks

import (
	"errors"
	"os"
)

func bootID() (string, error) { return "", errors.ErrUnsupported }

func identityOf(*os.File) (string, error) { return "", errors.ErrUnsupported }
