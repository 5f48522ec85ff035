//go:build unix

package config

import (
	"io/fs"
	"os"
	"syscall"
)

func keepOwner(f *os.File, was fs.FileInfo) error {
	if st, ok := was.Sys().(*syscall.Stat_t); ok {
		if err := f.Chown(int(st.Uid), int(st.Gid)); err != nil {
			return err
		}
	}
	return f.Chmod(was.Mode().Perm())
}

func ownedByRoot(info fs.FileInfo) bool {
	st, ok := info.Sys().(*syscall.Stat_t)
	return ok && st.Uid == 0
}
