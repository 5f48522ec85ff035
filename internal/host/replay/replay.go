// Package replay plays a machine from a text archive. It touches nothing real, on any OS.
package replay

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/tools/txtar"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/logs"
)

// Machine is a host.System made from a txtar archive. Each entry's name is one of:
//
//	-- /etc/hosts --                  a file; its directories are implied. ␀ in it is a NUL byte
//	-- /etc/x | mode=600 uid=33 --    with options: mode, uid, gid, size, dev, age (a duration), denied, fifo, socket
//	-- /proc/stat --                  given again: the content at the next read; the last one stays
//	-- /var/empty/ --                 a directory
//	-- /proc/1/exe -> /sbin/init --   a link
//	-- statfs /var --                 holds host.SpaceFormat's numbers
//	-- $ systemctl show nginx --      the output of a program, if its arguments hold all of these words
//	-- $ journalctl | exit=1 --       a failure, whose content is its error output; or "hang"
//	-- $ GET /web/json | status=404 -- the body that any socket gives for a request that holds these words
//
// Of several programs that fit, the one with most words answers. Any other program is not installed.
type Machine struct {
	// Account is what Self returns: root, in UTC, unless a test changes it before the first use.
	Account host.Self

	mu       sync.Mutex
	files    map[string]*entry
	programs []*entry
	spaces   map[string]string
	uses     int
}

type entry struct {
	info     host.Info
	words    []string
	versions [][]byte
	options  map[string]string
}

var _ host.System = (*Machine)(nil)

// New parses archives. An entry in a later one replaces that in an earlier one.
func New(archives ...string) *Machine { return skewed(0, archives) }

// At is New for a machine whose clock starts at another time.
func At(now time.Time, archives ...string) *Machine { return skewed(time.Until(now), archives) }

func skewed(skew time.Duration, archives []string) *Machine {
	f := &Machine{
		Account: host.Self{User: "root", PageSize: 4096, Zone: time.UTC, Skew: skew},
		files:   map[string]*entry{}, spaces: map[string]string{},
	}
	for _, archive := range archives {
		seen := map[string]bool{}
		for _, file := range txtar.Parse([]byte(archive)).Files {
			f.add(file.Name, bytes.ReplaceAll(file.Data, []byte("␀"), []byte{0}), seen)
		}
	}
	return f
}

// Put adds or replaces one entry, for content that an archive cannot hold.
func (f *Machine) Put(name string, data []byte) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.add(name, data, map[string]bool{})
}

func (f *Machine) add(header string, data []byte, seen map[string]bool) {
	name, options, _ := strings.Cut(header, " | ")
	if bytes.HasSuffix(data, []byte("\x00\n")) && strings.HasSuffix(name, "/cmdline") {
		data = data[:len(data)-1] // txtar ends every file with a line break
	}
	e := &entry{versions: [][]byte{data}, options: map[string]string{}}
	for option := range strings.FieldsSeq(options) {
		key, value, _ := strings.Cut(option, "=")
		e.options[key] = cmp.Or(value, "yes")
	}
	if line, ok := strings.CutPrefix(name, "$ "); ok {
		e.words = strings.Fields(line)
		f.programs = append(f.programs, e)
		return
	}
	if mount, ok := strings.CutPrefix(name, "statfs "); ok {
		f.spaces[mount] = string(data)
		return
	}
	if seen[name] {
		f.files[name].versions = append(f.files[name].versions, data)
		return
	}
	seen[name] = true
	e.describe(name, uint64(len(f.files)+1), time.Now().Add(f.Account.Skew))
	f.files[e.info.Path] = e
	for _, dir := range host.Ancestors(e.info.Path) {
		if f.files[dir] == nil {
			f.add(dir+"/", nil, seen)
		}
	}
}

func (e *entry) describe(name string, inode uint64, now time.Time) {
	number := func(key string, base int, fallback int64) int64 {
		if n, err := strconv.ParseInt(e.options[key], base, 64); err == nil {
			return n
		}
		return fallback
	}
	name, target, isLink := strings.Cut(name, " -> ")
	kind, mode := fs.FileMode(0), int64(0o644)
	switch {
	case isLink:
		kind, mode = fs.ModeSymlink, 0o777
	case strings.HasSuffix(name, "/"):
		kind, mode = fs.ModeDir, 0o755
	case e.options["fifo"] != "":
		kind = fs.ModeNamedPipe
	case e.options["socket"] != "":
		kind = fs.ModeSocket
	}
	age, _ := time.ParseDuration(e.options["age"])
	size := number("size", 10, int64(len(e.versions[0])))
	e.info = host.Info{
		Path: path.Clean(name), Mode: kind | fs.FileMode(number("mode", 8, mode)), Target: target, Size: size, Used: size,
		UID: int(number("uid", 10, 0)), GID: int(number("gid", 10, 0)), Links: 1, Dev: uint64(number("dev", 10, 1)), Inode: inode,
		Modified: now.Add(-age).Truncate(time.Second),
	}
}

// Uses counts the times that the machine was touched.
func (f *Machine) Uses() int {
	defer f.lock()()
	f.uses--
	return f.uses
}

func (f *Machine) lock() (unlock func()) {
	f.mu.Lock()
	f.uses++
	return f.mu.Unlock
}

// Self implements host.System.
func (f *Machine) Self(ctx context.Context) (host.Self, error) {
	defer f.lock()()
	return f.Account, ctx.Err() // as over SSH, it is too late to ask after a deadline
}

// StatFS implements host.System.
func (f *Machine) StatFS(_ context.Context, mounts ...string) ([]host.Space, error) {
	defer f.lock()()
	var spaces []host.Space
	for _, mount := range mounts {
		if line, ok := f.spaces[mount]; ok {
			spaces = append(spaces, host.ParseSpace(mount, line))
		} else {
			spaces = append(spaces, host.Space{Path: mount, Err: failure(mount, syscall.ENOENT)})
		}
	}
	return spaces, nil
}

// Open implements host.System.
func (f *Machine) Open(_ context.Context, file host.Resolved) (logs.Raw, error) {
	defer f.lock()()
	e, err := f.find(file.Path, host.NoFollow)
	if err == nil && e.info.Inode != file.Inode {
		err = failure(file.Path, host.ErrReplaced)
	}
	if err != nil {
		return nil, err
	}
	data, err := e.read()
	return raw{bytes.NewReader(data)}, err
}

type raw struct{ r *bytes.Reader }

func (r raw) ReadAt(_ context.Context, p []byte, off int64) (int, error) { return r.r.ReadAt(p, off) }
func (raw) Close() error                                                 { return nil }

// Get implements host.System. A request that no entry fits finds nothing.
func (f *Machine) Get(_ context.Context, socket host.Socket, requests ...host.Request) ([]host.Response, error) {
	if network, address := socket.Dial(); network == "unix" {
		unlock := f.lock()
		e, err := f.find(address, host.Follow)
		if unlock(); err != nil {
			return nil, host.ErrNoListener
		} else if err := e.access(); err != nil {
			return nil, err
		}
	}
	var responses []host.Response
	for _, r := range requests {
		response := host.Response{Status: 404}
		if e := f.program("GET", []string{string(socket), r.Path()}); e != nil {
			response.Body = e.versions[0]
			response.Status, _ = strconv.Atoi(cmp.Or(e.options["status"], "200"))
		}
		responses = append(responses, response)
	}
	return responses, nil
}

func (f *Machine) program(name string, args []string) (best *entry) {
	defer f.lock()()
	for _, e := range f.programs {
		fits := e.words[0] == name && !slices.ContainsFunc(e.words[1:], func(word string) bool {
			return !strings.Contains(strings.Join(args, " "), word)
		})
		if fits && (best == nil || len(e.words) >= len(best.words)) {
			best = e
		}
	}
	return best
}

// Start implements host.System.
func (f *Machine) Start(ctx context.Context, cmd host.Command) (io.ReadCloser, error) {
	best := f.program(cmd.Program(), cmd.Args())
	switch {
	case best == nil:
		return nil, cmd.Missing()
	case best.options["hang"] != "":
		<-ctx.Done()
		return nil, ctx.Err()
	case best.options["exit"] != "":
		code, err := strconv.Atoi(best.options["exit"])
		return io.NopCloser(failing{&host.ExitError{Program: cmd.Program(), Status: code, Stderr: string(best.versions[0])}}), err
	}
	return io.NopCloser(bytes.NewReader(best.versions[0])), nil
}

type failing struct{ err error }

func (f failing) Read([]byte) (int, error) { return 0, f.err }

// Close implements host.System.
func (*Machine) Close() error { return nil }
