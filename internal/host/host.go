// Package host is all that a tool can do to a machine. Nothing here changes the machine, and each tool
// written against Host works locally and over SSH.
//
// Every method is one round trip on a remote host and is safe for concurrent use. Calls made at the same
// time share a round trip, so batch paths and run independent calls together.
//
// Entries come in the order of the paths asked for: exactly one for a plain path, and for a glob (see
// MatchGlob) its matches in no set order. A directory that a glob cannot list gives one entry with Err,
// such as /proc/1/fd/*. A path that fails carries its own Err; the method's error means that the host
// could not be asked.
package host

import (
	"context"
	"io"
	"slices"
	"time"

	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/logs"
)

// Files is what a machine shows of its files, with or without policy in front.
type Files interface {
	// Self describes our own account on the machine. It costs no round trip once connected.
	Self(ctx context.Context) (Self, error)
	// Read returns whole regular files of up to MaxRead bytes. Through a Host it serves only the
	// guard's closed table of files, and command lines arrive redacted.
	Read(ctx context.Context, paths ...string) ([]File, error)
	// ReadStart is Read that stops after StartBytes, for a table of the kernel's that is slow to make whole.
	ReadStart(ctx context.Context, paths ...string) ([]File, error)
	// Glob returns names alone.
	Glob(ctx context.Context, paths ...string) ([]Match, error)
	// Readable tells whether our account could open each path, without opening it.
	Readable(ctx context.Context, paths ...string) ([]Match, error)
	// Links returns the targets of symbolic links, without touching the targets.
	Links(ctx context.Context, paths ...string) ([]Link, error)
	// Descriptors is Links for /proc/*/fd/*, at a fraction of the cost.
	Descriptors(ctx context.Context, search DescriptorSearch) (Held, error)
	// Stat describes paths themselves or, with Follow, what they link to.
	Stat(ctx context.Context, links LinkMode, paths ...string) ([]Info, error)
	// Resolve follows every link in one absolute path, which is never a glob.
	Resolve(ctx context.Context, path string) (Resolved, error)
	// Walk visits what lies below a resolved directory, at most depth levels down (0 for any), on that
	// one file system and in no set order. A directory that cannot be read is visited again with Err.
	// Visits never overlap. An error from visit ends the walk and is returned.
	Walk(ctx context.Context, dir string, depth int, visit func(Info) error) error
}

// System is a machine with no policy in front. Only the engine holds one.
type System interface {
	Files
	// StatFS measures mounts that cannot hang.
	StatFS(ctx context.Context, mounts ...string) ([]Space, error)
	// Open gives the bytes of exactly the regular file that was resolved, or fails.
	Open(ctx context.Context, file Resolved) (logs.Raw, error)
	// Start runs a program and streams its output. The last Read gives io.EOF, or an *ExitError if the
	// program failed. Closing early, or cancelling, ends its whole process group.
	Start(ctx context.Context, cmd Command) (io.ReadCloser, error)
	// Get sends requests to a container engine's socket, and gives a response for each.
	Get(ctx context.Context, socket Socket, requests ...Request) ([]Response, error)
	// Close ends everything that we run on the machine.
	Close() error
}

// Listening is a short cut that a System may have.
type Listening interface {
	// Listeners gives the TCP listeners of /proc/net/tcp and tcp6 far sooner than reading those, or false.
	Listeners() ([]linux.Socket, bool)
}

// Host is a machine as one call sees it: policy is checked at each use, each use is recorded, and text
// arrives redacted.
type Host interface {
	Files
	Listening
	Lines
	Network
	Workspace
	// Name is the host's name in the inventory.
	Name() string
	// Settings is what the operator set for this host.
	Settings() Settings
	// StatFS measures mounts, in the order given. One that does not answer gets a timeout Err and
	// delays no other.
	StatFS(ctx context.Context, mounts ...linux.Mount) ([]Space, error)
	// Run returns a program's output, up to MaxOutput bytes; with an *ExitError, what it printed until then.
	// A missing program is status.Unavailable.
	Run(ctx context.Context, cmd Command) ([]byte, error)
	// Journal visits entries, newest first, until visit returns false. It reports a partial view to Missed itself.
	Journal(ctx context.Context, q JournalQuery, visit func(linux.JournalEntry) bool) error
	// Open gives the redacted lines of a file that policy lets the caller read. Close it.
	Open(ctx context.Context, path string) (*logs.File, error)
	// Probe learns a typed fact of a file, whether or not the caller may read it, unless the operator denies it.
	Probe(ctx context.Context, p Probe) (Probed, error)
	// Containers lists an engine's containers. Take the engine from collect.FindEngines: asking a stopped one can start it.
	Containers(ctx context.Context, r Runtime) ([]linux.Container, error)
	// Inspect describes those of the containers that exist, without the values in their environments.
	Inspect(ctx context.Context, r Runtime, names ...ContainerName) ([]linux.Container, error)
	// ContainerLog gives lines that a container printed.
	ContainerLog(ctx context.Context, r Runtime, name ContainerName, q LogQuery) (ContainerLog, error)
	// Configuration lists /etc and learns the ports and certificates that its settings name, in two round trips.
	// Like a probe it gives no text, and it opens neither what the operator denies nor a file of secrets.
	Configuration(ctx context.Context) (Configuration, error)
	// RunScript runs a caller's script in the sandbox, on the files that policy lets the caller read.
	RunScript(ctx context.Context, s Script) (ScriptRun, error)
	// UnlessDenied gives a path that a table of the kernel's named, such as a mount point, or Hidden if the operator denies it.
	UnlessDenied(path string) string
	// Missed records something that could not be seen, which makes the answer partial.
	// A permission error is worded as needing root; gaps with one cause fold into one.
	Missed(what string, why error)
}

// Past these sizes a read or a program fails, rather than giving a part that looks whole.
const (
	MaxRead   = 64 << 20
	MaxOutput = 64 << 20
)

// StartBytes bounds ReadStart.
const StartBytes = 32 << 10

// Self is our own standing on a machine.
type Self struct {
	UID      int
	User     string // who logged in, which under sudo is not UID
	PageSize int
	Order    linux.ByteOrder
	Zone     *time.Location
	// Skew is how far the machine's clock is ahead of ours.
	Skew time.Duration
	// PID is our own process, if it runs on this machine. Sessions are those that we started there.
	PID      int
	Sessions []int
	// Container names the runtime, if our own process runs in a container and sees that, not the machine.
	Container string
}

// Now is the time on the machine, in its zone.
func (s Self) Now() time.Time { return time.Now().Add(s.Skew).In(s.Zone) }

// Owns reports whether a process is Auscult's own, to be left out of results.
func (s Self) Owns(pid, parent, session int) bool {
	return s.PID != 0 && (pid == s.PID || parent == s.PID) || slices.Contains(s.Sessions, session)
}
