package linux

import (
	"path"
	"strings"
)

// ParseFstab reads the file systems of /etc/fstab, without swap. They have no Device or Root.
func ParseFstab(data []byte) (mounts []Mount) {
	for line := range strings.Lines(string(data)) {
		f := append(strings.Fields(line), "defaults")
		if len(f) >= 4 && !strings.HasPrefix(f[0], "#") && path.IsAbs(f[1]) && f[2] != "swap" && f[2] != "ignore" {
			mounts = append(mounts, Mount{Source: unoctal(f[0]), Path: path.Clean(unoctal(f[1])), Type: f[2], Options: strings.Split(f[3], ",")})
		}
	}
	return mounts
}
