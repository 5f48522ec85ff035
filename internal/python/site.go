package python

import (
	"bytes"
	"maps"
	"path"
	"slices"
	"strings"
)

// Site is one directory on the import path.
type Site struct {
	Distributions []Distribution
	// Damaged are the folders of metadata that give no name and version, as an interrupted install leaves them.
	Damaged []string
	// Paths are the directories that its .pth files add.
	Paths []string
	// Partial is set if some of it could not be read.
	Partial bool
}

// Distribution is one installed package.
type Distribution struct {
	Name, Version string
	Requires      []string
}

// SiteGlobs match all that ParseSite needs of a directory.
func SiteGlobs() []string {
	return []string{"*.dist-info", "*.dist-info/METADATA", "*.egg-info", "*.egg-info/PKG-INFO", "*.egg-info/requires.txt", "*.pth"}
}

// ParseSite reads the directories and the files, by absolute path, that SiteGlobs matched.
func ParseSite(dirs []string, files map[string][]byte) (site Site) {
	whole := map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		data, folder := bytes.TrimPrefix(files[name], []byte("\ufeff")), path.Dir(name)
		switch path.Ext(name) {
		case ".txt":
			continue
		case ".pth":
			site.Paths = append(site.Paths, parsePaths(folder, string(data))...)
			continue
		case ".egg-info":
			folder, dirs = name, append(slices.Clip(dirs), name)
		}
		d := parseMetadata(data)
		if len(d.Requires) == 0 {
			d.Requires = parseEggRequires(string(files[folder+"/requires.txt"]))
		}
		// pip leaves "~ame" behind when it is interrupted, and then ignores it.
		if isName(d.Name) && d.Version != "" && !strings.HasPrefix(path.Base(folder), "~") {
			site.Distributions, whole[folder] = append(site.Distributions, d), true
		}
	}
	for _, dir := range slices.Sorted(slices.Values(dirs)) {
		if !whole[dir] {
			site.Damaged = append(site.Damaged, path.Base(dir))
		}
	}
	return site
}

// parseMetadata reads the headers, which end at the first empty line.
func parseMetadata(data []byte) (d Distribution) {
	var open *string
	for line := range bytes.Lines(data) {
		if line = bytes.TrimRight(line, "\r\n"); len(line) == 0 {
			break
		}
		if line[0] == ' ' || line[0] == '\t' {
			if open != nil && len(*open) < 4096 {
				*open += string(line)
			}
			continue
		}
		key, value, _ := bytes.Cut(line, []byte(":"))
		switch open = nil; {
		case bytes.EqualFold(key, []byte("Name")) && d.Name == "":
			open = &d.Name
		case bytes.EqualFold(key, []byte("Version")) && d.Version == "":
			open = &d.Version
		case bytes.EqualFold(key, []byte("Requires-Dist")):
			d.Requires = append(d.Requires, "")
			open = &d.Requires[len(d.Requires)-1]
		default:
			continue
		}
		*open = string(bytes.TrimSpace(value))
	}
	return d
}

// parseEggRequires leaves out the sections of extras. "[:MARKER]" puts a condition on those below it.
func parseEggRequires(text string) (requires []string) {
	extra, marker := "", ""
	for line := range strings.Lines(text) {
		switch line = strings.TrimSpace(line); {
		case strings.HasPrefix(line, "["):
			extra, marker, _ = strings.Cut(strings.Trim(line, "[]"), ":")
		case line != "" && line[0] != '#' && extra == "":
			requires = append(requires, line+" ; "+marker)
		}
	}
	return requires
}

func parsePaths(dir, text string) (paths []string) {
	for line := range strings.Lines(text) {
		switch line = strings.TrimSpace(line); {
		case line == "", line[0] == '#', strings.HasPrefix(line, "import "), strings.HasPrefix(line, "import\t"):
		case path.IsAbs(line):
			paths = append(paths, path.Clean(line))
		default:
			paths = append(paths, path.Join(dir, line))
		}
	}
	return paths
}
