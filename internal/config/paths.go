package config

import (
	"errors"
	"fmt"
	"os"
	"os/user"
	"path"
	"path/filepath"
	"strings"
)

// home also works in the bare environment that some MCP clients give their servers.
func home() (string, error) {
	if dir, err := os.UserHomeDir(); err == nil && filepath.IsAbs(dir) {
		return dir, nil
	}
	u, err := user.Current()
	if err != nil {
		return "", errors.New("no home directory; set HOME")
	}
	return u.HomeDir, nil
}

// LocalPath makes a path on this machine absolute. "~" is the home directory, and a relative path
// starts beside the file that names it or, without one, in the working directory.
func LocalPath(name, file string) (string, error) {
	if rest, ok := strings.CutPrefix(name, "~"); ok {
		if rest != "" && !os.IsPathSeparator(rest[0]) {
			return "", fmt.Errorf("%q names another user's home; write the path in full", name)
		}
		dir, err := home()
		return filepath.Join(dir, rest), err
	}
	if file != "" && !filepath.IsAbs(name) {
		name = filepath.Join(filepath.Dir(file), name)
	}
	return filepath.Abs(name)
}

// PolicyPath makes a granted or denied path absolute. Its components may be globs.
// Only a path that can be on this machine may be relative or start with "~".
func PolicyPath(name, file string, here bool) (string, error) {
	if _, err := path.Match(name, ""); err != nil {
		return "", fmt.Errorf("%q is not a valid pattern", name)
	}
	switch {
	case name != strings.TrimSpace(name) || name == "":
		return "", fmt.Errorf("%q is empty, or starts or ends with a space", name)
	case strings.HasPrefix(name, "$"):
		return "", fmt.Errorf("%q: variables are not expanded; write ~ or the path in full", name)
	case path.IsAbs(name):
		return path.Clean(name), nil
	case !here:
		return "", fmt.Errorf("%q is a path on another machine, so it must start with /", name)
	}
	name, err := LocalPath(name, file)
	return filepath.ToSlash(name), err
}

func (c *Config) grants(paths []string, here bool) (err error) {
	for i := 0; i < len(paths) && err == nil; i++ {
		paths[i], err = PolicyPath(paths[i], c.File, here)
	}
	return err
}

// denials leaves a pattern without a slash as it is: that denies a name anywhere.
func (c *Config) denials(patterns []string, here bool) error {
	for i, pattern := range patterns {
		name := strings.TrimSuffix(strings.TrimSuffix(strings.TrimPrefix(pattern, "**/"), "/**"), "/")
		if strings.Contains(name, "/") || strings.HasPrefix(pattern, "/") || strings.HasPrefix(name, "~") || name == "." || name == ".." {
			if strings.HasPrefix(pattern, "*") {
				return fmt.Errorf("%q would deny nothing; give a name, or a path from /", pattern)
			}
			if err := c.grants(patterns[i:i+1], here); err != nil {
				return err
			}
			continue
		}
		if _, err := PolicyPath(name, c.File, true); err != nil {
			return err
		}
		patterns[i] = name
	}
	return nil
}
