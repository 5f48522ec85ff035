package guard

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
)

// Configuration implements host.Host.
func (h *Host) Configuration(ctx context.Context) (c host.Configuration, _ error) {
	const what, mostListed, largest, budget = "certificates and ports named under /etc", 50_000, 128 << 10, 2 << 20
	enabled := map[string]bool{}
	err := h.Walk(ctx, "/etc", 0, func(info host.Info) error {
		switch {
		case errors.Is(info.Err, fs.ErrPermission) && !isPlumbing(info.Path+"/"):
			h.Missed(what, info.Err)
		case info.Err != nil || len(c.Files) >= mostListed:
		case info.Mode.IsRegular():
			c.Files = append(c.Files, info)
		case strings.HasSuffix(path.Dir(info.Path), "-enabled") && path.IsAbs(info.Target):
			enabled[path.Clean(info.Target)] = true
		case strings.HasSuffix(path.Dir(info.Path), "-enabled"):
			enabled[path.Join(path.Dir(info.Path), info.Target)] = true
		}
		return nil
	})
	if err != nil {
		return c, err
	}
	slices.SortFunc(c.Files, func(a, b host.Info) int { return strings.Compare(a.Path, b.Path) })

	var paths []string
	var total int64
	rules := h.rules()
	for _, f := range c.Files {
		idle := strings.HasSuffix(path.Dir(f.Path), "-available") && !enabled[f.Path]
		if idle || f.Size == 0 || f.Size > largest || !holdsSettings(f.Path) || host.IsGlob(f.Path) || rules.MayRead(f.Path) != nil {
			continue
		}
		if total += f.Size; total > budget {
			h.Missed(what, fmt.Errorf("only 2 MiB of settings are read, which ends before %s", f.Path))
			break
		}
		paths = append(paths, f.Path)
	}
	if len(paths) == 0 {
		return c, nil
	}
	files, err := h.system.Read(ctx, paths...)
	for _, f := range files {
		if errors.Is(f.Err, fs.ErrPermission) {
			h.Missed(what, f.Err)
		}
		c.Mentions = append(c.Mentions, linux.ParseMentions(f.Path, f.Data)...)
	}
	c.Mentions = inForce(c.Mentions)
	return c, late(err, "/etc")
}

// inForce drops the snippets that nothing includes, and then the includes.
func inForce(mentions []linux.Mention) []linux.Mention {
	var includes []string
	for _, m := range mentions {
		if m.Kind == linux.IncludeMention {
			includes = append(includes, m.Path)
		}
	}
	return slices.DeleteFunc(mentions, func(m linux.Mention) bool {
		return m.Kind == linux.IncludeMention ||
			strings.Contains(m.File, "/snippets/") && !slices.ContainsFunc(includes, func(glob string) bool { return host.MatchGlob(glob, m.File) })
	})
}

// holdsSettings knows a program's settings by their name, which leaves out backups and samples.
func holdsSettings(name string) bool {
	if isPlumbing(name) {
		return false
	}
	switch ext, dir := path.Ext(name), path.Base(path.Dir(name)); ext {
	case ".conf", ".cfg", ".cf", ".cnf", ".config", ".ini", ".yaml", ".yml", ".toml", ".json", ".xml", ".properties", ".hcl", ".service", ".socket":
		return true
	case "":
		return dir != "etc"
	default:
		return strings.HasPrefix(dir, "sites-") // named after its domain
	}
}

// isPlumbing knows the large parts of /etc that configure no server.
func isPlumbing(name string) bool {
	top, _, _ := strings.Cut(strings.TrimPrefix(name, "/etc/"), "/")
	return slices.Contains([]string{
		".git", "X11", "alternatives", "apparmor.d", "apt", "audit", "bash_completion.d", "ca-certificates", "console-setup", "dnf", "dpkg", "fonts", "grub.d",
		"init.d", "logrotate.d", "lvm", "pam.d", "pcp", "pki", "polkit-1", "security", "selinux", "skel", "ssh", "ssl", "sudoers.d", "udev", "zsh",
	}, top) || strings.HasPrefix(top, "java") || strings.HasPrefix(top, "cron") || strings.HasPrefix(top, "ImageMagick")
}
