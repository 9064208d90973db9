//go:build !linux

package command

import "os"

// isOpenForWriting returns false, since only Linux can tell.
func isOpenForWriting(*os.File) bool { return false }
