package tree

import (
	"errors"
	"os"

	"golang.org/x/sys/windows"
)

func birth(folder string) (number uint64, born int64, err error) {
	f, err := os.Open(folder)
	if err != nil {
		return 0, 0, err
	}
	var info windows.ByHandleFileInformation
	err = errors.Join(windows.GetFileInformationByHandle(windows.Handle(f.Fd()), &info), f.Close())
	return uint64(info.FileIndexHigh)<<32 | uint64(info.FileIndexLow), info.CreationTime.Nanoseconds(), err
}
