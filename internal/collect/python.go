package collect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/python"
	"github.com/auscult/auscult/internal/status"
)

// VirtualEnv is a Python virtual environment.
type VirtualEnv struct {
	Path string
	// Python is the version that made it.
	Python string
	Sites  []python.Site
	// Partial is set if Python could find distributions where we could not look.
	Partial bool
	Markers python.Environment
}

// ReadVirtualEnv reads the environment in a granted directory, or in its .venv or venv.
func ReadVirtualEnv(ctx context.Context, h host.Host, dir string) (env VirtualEnv, err error) {
	settings, err := env.find(ctx, h, dir)
	if err != nil {
		return env, err
	}
	numbers := strings.Split(cmp.Or(settings["version"], settings["version_info"]), ".")
	if len(numbers) < 2 {
		return env, fmt.Errorf("%s/pyvenv.cfg names no Python version; make the environment again", env.Path)
	}
	env.Python = strings.Join(numbers[:min(len(numbers), 3)], ".")
	short, implementation := numbers[0]+"."+numbers[1], cmp.Or(settings["implementation"], "CPython")
	found, err := h.Glob(ctx, env.Path+"/lib/*/site-packages")
	if err != nil {
		return env, err
	}
	i := slices.IndexFunc(found, func(m host.Match) bool {
		return m.Err == nil && strings.TrimFunc(path.Base(path.Dir(m.Path)), unicode.IsLetter) == short
	})
	if i < 0 {
		return env, status.Errorf(status.NotFound, "%s has no site-packages for Python %s that can be read", env.Path, short)
	}
	if strings.Contains(found[i].Path, "/lib/pypy") {
		implementation = "PyPy"
	}
	own, err := h.PythonSite(ctx, found[i].Path)
	if err != nil {
		return env, err
	}
	env.Sites, env.Partial = []python.Site{own}, own.Partial
	others := slices.Clone(own.Paths)
	if strings.EqualFold(settings["include-system-site-packages"], "true") {
		lib := path.Dir(settings["home"]) + "/lib"
		others = append(others, "/usr/local/lib/python"+short+"/dist-packages", lib+"/python3/dist-packages",
			lib+"64/python"+short+"/site-packages", lib+"/python"+short+"/site-packages")
	}
	env.Markers = markers(ctx, h, short, env.Python, implementation)
	return env, env.add(ctx, h, others)
}

func (env *VirtualEnv) find(ctx context.Context, h host.Host, dir string) (map[string]string, error) {
	top, err := h.Granted(ctx, dir)
	if err != nil {
		return nil, err
	}
	for _, below := range []string{".", ".venv", "venv"} {
		env.Path = path.Join(top.Path, below)
		file, err := h.Open(ctx, env.Path+"/pyvenv.cfg")
		if status.Of(err) == status.NotFound {
			continue
		} else if err != nil {
			return nil, err
		}
		text, err := file.Read(ctx, 1, 100)
		settings := map[string]string{}
		for _, line := range text.Lines {
			key, value, _ := strings.Cut(line.Text, "=")
			settings[strings.ToLower(strings.TrimSpace(key))] = strings.TrimSpace(value)
		}
		return settings, errors.Join(err, file.Close())
	}
	return nil, status.Errorf(status.NotFound, "%s is no virtual environment; give the directory that holds pyvenv.cfg", dir)
}

// add reads the rest of the import path, as far as it is granted.
func (env *VirtualEnv) add(ctx context.Context, h host.Host, dirs []string) error {
	const most = 64
	if len(dirs) > most {
		return fmt.Errorf("the .pth files of %s add more than %d directories", env.Path, most)
	}
	if dirs = slices.DeleteFunc(dirs, host.IsGlob); len(dirs) == 0 {
		return nil
	}
	exist, err := h.Glob(ctx, dirs...)
	for _, dir := range exist {
		if status.Of(dir.Err) == status.NotFound {
			continue
		}
		site, err := h.PythonSite(ctx, dir.Path)
		if dir.Err != nil { // a denied name is not repeated
			dir.Path = "a directory on the import path"
		}
		h.Missed("distributions in "+dir.Path, err)
		env.Sites, env.Partial = append(env.Sites, site), env.Partial || site.Partial || err != nil
	}
	return err
}

// markers asks the host only for what some marker needs.
func markers(ctx context.Context, h host.Host, short, full, implementation string) python.Environment {
	known := map[string]string{
		"os_name": "posix", "sys_platform": "linux", "platform_system": "Linux", "python_version": short, "python_full_version": full,
		"platform_python_implementation": implementation, "implementation_name": strings.ToLower(implementation),
	}
	if implementation == "CPython" {
		known["implementation_version"] = full
	}
	kernel := func(name string) func() ([]byte, error) {
		return sync.OnceValues(func() ([]byte, error) {
			files, err := h.Read(ctx, "/proc/sys/kernel/"+name)
			if err != nil {
				return nil, err
			}
			return files[0].Data, files[0].Err
		})
	}
	asked := map[string]func() ([]byte, error){
		"platform_machine": sync.OnceValues(func() ([]byte, error) { return h.Run(ctx, host.Machine()) }),
		"platform_release": kernel("osrelease"), "platform_version": kernel("version"),
	}
	return func(variable string) (string, bool) {
		if ask := asked[variable]; ask != nil {
			value, err := ask()
			return strings.TrimSpace(string(value)), err == nil
		}
		value, ok := known[variable]
		return value, ok
	}
}
