package apply

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/auscult/auscult/internal/change"
)

// draftOf names the file that becomes another. Programs that read whole directories skip a name with a dot and a tilde.
func draftOf(name string) string { return ".auscult-" + change.Sum(name)[:12] + "~" }

// replace leaves the old file or the whole new one, whenever it is interrupted. Dress, if set, prepares the
// new one, and last can still call it off.
func replace(dir *os.File, name, content string, dress func(*os.File) error, last func() error) error {
	at, draft := int(dir.Fd()), draftOf(name)
	_ = unix.Unlinkat(at, draft, 0) // if one stays, creating fails
	f, err := openAt(dir, draft, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	if _, err = f.WriteString(content); err == nil && dress != nil {
		err = dress(f)
	}
	if err = errors.Join(err, f.Sync(), f.Close()); err == nil && last != nil {
		err = last()
	}
	if err == nil {
		err = unix.Renameat(at, draft, at, name)
	}
	if err != nil {
		_ = unix.Unlinkat(at, draft, 0)
		return err
	}
	return syncDir(dir)
}

func syncDir(dir *os.File) error {
	f, err := openAt(dir, ".", unix.O_RDONLY, 0)
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}

// dress gives a draft the old file's owner, mode and extended attributes, which hold its ACL and security label.
func (p *place) dress(draft *os.File) error {
	if p.file == nil {
		return draft.Chmod(0o644)
	}
	// A change of owner clears set-id bits, so it comes first.
	if err := draft.Chown(int(p.stat.Uid), int(p.stat.Gid)); err != nil {
		return err
	}
	if err := copyAttributes(int(p.file.Fd()), int(draft.Fd())); err != nil {
		return fmt.Errorf("its extended attributes cannot be kept: %w", err)
	}
	return unix.Fchmod(int(draft.Fd()), p.stat.Mode&0o7777)
}

func copyAttributes(from, to int) error {
	const largest, acl = 64 << 10, "system.posix_acl_access"
	buf := make([]byte, largest)
	n, err := unix.Flistxattr(from, buf)
	if errors.Is(err, unix.ENOTSUP) {
		return nil
	} else if err != nil {
		return err
	}
	names := strings.FieldsFunc(string(buf[:n]), func(r rune) bool { return r == 0 })
	if !slices.Contains(names, acl) { // the draft may have inherited one from its directory
		if err := unix.Fremovexattr(to, acl); err != nil && !errors.Is(err, unix.ENODATA) && !errors.Is(err, unix.ENOTSUP) {
			return err
		}
	}
	for _, name := range names {
		if name == "security.ima" || name == "security.evm" {
			continue // they vouch for the old content
		}
		if n, err = unix.Fgetxattr(from, name, buf); err == nil {
			err = unix.Fsetxattr(to, name, buf[:n], 0)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}
