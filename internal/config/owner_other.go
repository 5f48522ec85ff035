//go:build !unix

package config

import (
	"io/fs"
	"os"
)

// keepOwner leaves the new file with its folder's access list.
func keepOwner(*os.File, fs.FileInfo) error { return nil }

func ownedByRoot(fs.FileInfo) bool { return false }
