package linux

import (
	"slices"
	"strconv"
	"strings"
)

// Mount is one line of /proc/PID/mountinfo.
type Mount struct {
	Device       string // "major:minor"
	Root         string // the part of the file system that is mounted
	Path         string
	Type, Source string
	Options      []string // of the mount, then of the file system
}

// ParseMountinfo reads /proc/PID/mountinfo. Fields are split on single spaces, because a source can be empty.
func ParseMountinfo(data []byte) []Mount {
	var mounts []Mount
	for line := range strings.Lines(string(data)) {
		f := strings.Split(strings.TrimSuffix(line, "\n"), " ")
		if len(f) < 10 {
			continue
		}
		dash := 6 + slices.Index(f[6:], "-")
		if dash < 6 || len(f) < dash+4 {
			continue
		}
		mounts = append(mounts, Mount{
			Device: f[2], Root: unoctal(f[3]), Path: unoctal(f[4]), Type: f[dash+1], Source: unoctal(f[dash+2]),
			Options: strings.Split(f[5]+","+f[dash+3], ","),
		})
	}
	return mounts
}

// ReadOnly reports whether the mount or its file system refuses writes.
func (m Mount) ReadOnly() bool { return slices.Contains(m.Options, "ro") || m.Halted() }

// Halted reports whether ext4 has stopped writes after an error. Since Linux 6.12 it stays "rw", and since 6.15 it says so.
func (m Mount) Halted() bool {
	return slices.Contains(m.Options, "emergency_ro") || m.Type == "ext4" && slices.Contains(m.Options, "shutdown")
}

// FUSE reports whether a program, not the kernel, serves the mount.
func (m Mount) FUSE() bool { return strings.HasPrefix(m.Type, "fuse") && m.Type != "fusectl" }

// CanHang reports whether statfs waits for a server or a program.
func (m Mount) CanHang() bool {
	switch m.Type {
	case "nfs", "nfs4", "cifs", "smb3", "smbfs", "ceph", "glusterfs", "lustre", "afs", "9p", "virtiofs",
		"gfs2", "ocfs2", "gpfs", "beegfs", "pvfs2", "coda", "vboxsf":
		return true
	}
	return m.FUSE()
}

// unoctal decodes the \040 escapes of mount tables.
func unoctal(s string) string {
	if !strings.Contains(s, `\`) {
		return s
	}
	var b strings.Builder
	for i := 0; i < len(s); i++ {
		if s[i] == '\\' && i+4 <= len(s) {
			if c, err := strconv.ParseUint(s[i+1:i+4], 8, 8); err == nil {
				b.WriteByte(byte(c))
				i += 3
				continue
			}
		}
		b.WriteByte(s[i])
	}
	return b.String()
}
