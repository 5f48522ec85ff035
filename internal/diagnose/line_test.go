package diagnose

import (
	"path"
	"slices"
	"testing"
)

func TestErrnoIn(t *testing.T) {
	for message, want := range map[string]Errno{
		`could not extend file "base/5/1249": No space left on device`:         errNoSpace,
		"sqlite3.OperationalError: database or disk is full":                   errNoSpace,
		"Error: listen EADDRINUSE :::3000":                                     errAddressInUse,
		"Web server failed to start. Port 8080 was already in use.":            errAddressInUse,
		"accept tcp [::]:80: accept4: too many open files":                     errTooManyFiles,
		"java.lang.OutOfMemoryError: unable to create native thread":           errNoFork,
		"java.nio.file.AccessDeniedException: /var/lib/app":                    errDenied,
		"libssl.so.1.1: cannot open shared object file: No such file":          errLibrary,
		`FATAL:  lock file "postmaster.pid" already exists`:                    errLocked,
		"FileExistsError: [Errno 17] File exists: '/run/job.lock'":             errLocked,
		"lock directory /run/app does not exist":                               errMissing,
		"could not connect to server: Permission denied":                       errDenied,
		"BlockingIOError: [Errno 11] Resource temporarily unavailable":         errAgain,
		"served 200 requests":                                                  noErrno,
		"rapid block sync: the snapshot already exists, so nothing was copied": noErrno,
	} {
		if got := errnoIn(message); got != want {
			t.Errorf("%q is kind %d, want %d", message, got, want)
		}
	}
}

func TestPathsIn(t *testing.T) {
	for text, want := range map[string][]string{
		`open() "/srv/my site/a.html" failed (13: Permission denied), request: "GET /a.html HTTP/1.1"`: {"/srv/my site/a.html"},
		"/bin/cp: error writing '/srv/new': No space left on device":                                   {"/srv/new"},
		"/opt/run: line 3: /var/lib/x/y: Permission denied":                                            {"/var/lib/x/y"},
		"/var/lib/x: Permission denied":                                                                {"/var/lib/x"},
		"mkdir: cannot create directory ‘/a/b’: Read-only file system":                                 {"/a/b"},
		"java.io.FileNotFoundException: /etc/app.properties (Permission denied)":                       {"/etc/app.properties"},
		"can't open '/data/x': denied":                                                                 {"/data/x"},
		"No such file or directory: 'conf/app.ini'":                                                    {"/srv/app/conf/app.ini"},
		"unknown directive in /etc/nginx/a.conf:2":                                                     {"/etc/nginx/a.conf"},
		"connect() to unix:/run/php.sock failed":                                                       {"/run/php.sock"},
		"GET http://example.org/a/b gave 1/2 of /tmp/*":                                                nil,
	} {
		if got := pathsIn(text, "/srv/app"); !slices.Equal(got, want) {
			t.Errorf("%q names %q, want %q", text, got, want)
		}
	}
}

// A log line is a stranger's text, and its paths are handed to the host.
func FuzzPathsIn(f *testing.F) {
	f.Add(`open "/a/../b" 'c.d' /e:1`)
	f.Fuzz(func(t *testing.T, text string) {
		for _, name := range pathsIn(text, "/srv") {
			if !path.IsAbs(name) || name != path.Clean(name) || containsAny(name, "*", "\x00") {
				t.Errorf("%q gives %q", text, name)
			}
		}
	})
}
