package diagnose

import "strings"

// Errno is the kind of failure that a message reports, in whatever program's wording.
type Errno uint8

// The kinds, most of them one of the kernel's error numbers.
const (
	noErrno Errno = iota
	errNoSpace
	errReadOnly
	errTooManyFiles
	errAddressInUse
	errLibrary
	errNoFork
	errNoMemory
	errRefused
	errLookup
	errUnreachable
	errDenied
	errLocked
	errMissing
	errIO
	errTimedOut
	errInvalid
	errAgain
)

// errnoIn knows the texts of glibc, musl and Go, the errors' symbols, and the words of common runtimes.
// The first kind that fits counts.
func errnoIn(message string) Errno {
	m := strings.ToLower(message[:min(len(message), 2000)])
	symbol := func(names ...string) bool { return containsAny(message, names...) }
	switch {
	case containsAny(m, "no space left", "quota exceeded", "disk full", "disk is full", "not enough space", "out of disk space",
		"insufficient disk space", "not enough free space", "[errno 28]") || symbol("ENOSPC", "EDQUOT"):
		return errNoSpace
	case containsAny(m, "read-only file system", "read-only filesystem", "readonly database", "[errno 30]") || symbol("EROFS"):
		return errReadOnly
	case containsAny(m, "too many open files", "no file descriptors available", "out of file descriptors", "[errno 24]") || symbol("EMFILE", "ENFILE"):
		return errTooManyFiles
	case containsAny(m, "already in use", "address in use", "port is already allocated", "port in use", "[errno 98]") || symbol("EADDRINUSE"):
		return errAddressInUse
	case containsAny(m, "error while loading shared libraries", "cannot open shared object file", "error loading shared library", "symbol lookup error") ||
		strings.Contains(m, "version `") && strings.Contains(m, "' not found"):
		return errLibrary
	case containsAny(m, "cannot fork", "can't fork", "could not fork", "fork failed", "fork() failed", "failed to fork", "unable to fork", "fork: retry",
		"fork: resource", "can't start new thread", "create native thread", "create new native thread", "pthread_create", "failed to create new os thread",
		"failed to spawn thread", "fork rejected"):
		return errNoFork
	case containsAny(m, "cannot allocate memory", "out of memory", "memoryerror", "bad_alloc", "[errno 12]") || symbol("ENOMEM"):
		return errNoMemory
	case containsAny(m, "connection refused", "couldn't connect to", "could not connect to", "failed to connect to", "can't connect to",
		"cannot connect to", "[errno 111]") && !containsAny(m, "permission denied", "timed out", "unreachable", "no route") || symbol("ECONNREFUSED"):
		return errRefused
	case containsAny(m, "name or service not known", "failure in name resolution", "could not resolve", "no such host", "unknownhostexception",
		"host not found", "could not translate host name", "no address associated") || symbol("ENOTFOUND", "EAI_AGAIN"):
		return errLookup
	case containsAny(m, "network is unreachable", "no route to host") || symbol("ENETUNREACH", "EHOSTUNREACH"):
		return errUnreachable
	case containsAny(m, "permission denied", "operation not permitted", "accessdeniedexception", "not writable", "not writeable", "not readable",
		"invalid permissions", "wrong ownership", "unable to open database file", "[errno 13]") || symbol("EACCES", "EPERM"):
		return errDenied
	case containsAny(m, "already running", "another instance", "is locked", "lock held", "lock is held", "could not get lock", "acquire lock",
		"acquire the lock", "obtain lock", "failed to lock", "unable to lock", "cannot lock", "still running") ||
		containsAny(m, " lock", ".lock", "/lock", "lockfile", "lock file", ".pid", "pid file", "pidfile") && containsAny(m, "exists", "eexist", "stale", "held", "in place"):
		return errLocked
	case containsAny(m, "no such file", "does not exist", "doesn't exist", ": not found", "command not found", "nosuchfileexception",
		"directory nonexistent", "file not found", "unable to access jarfile", "[errno 2]") || symbol("ENOENT"):
		return errMissing
	case containsAny(m, "input/output error", "stale file handle", "transport endpoint is not connected", "structure needs cleaning"):
		return errIO
	case containsAny(m, "timed out", "deadline exceeded", "i/o timeout") || symbol("ETIMEDOUT", "TimeoutException", "TimeoutError"):
		return errTimedOut
	case (strings.Contains(m, "invalid argument") || symbol("EINVAL")) && containsAny(m, "connect", "sendto", "[errno 22]"): // a blackhole route
		return errInvalid
	case strings.Contains(m, "resource temporarily unavailable") || symbol("EAGAIN", "EWOULDBLOCK"):
		return errAgain
	}
	return noErrno
}
