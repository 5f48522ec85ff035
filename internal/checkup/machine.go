package checkup

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"

	"github.com/auscult/auscult/internal/audit"
	"github.com/auscult/auscult/internal/measure"
)

// State checks, without writing, that records can be written to dir and that only their owner reads them.
func State(dir string) Check {
	const name, elsewhere = "state", "set XDG_STATE_HOME to a directory of your own"
	nearest := dir
	info, err := os.Stat(nearest)
	for (errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)) && nearest != filepath.Dir(nearest) {
		nearest = filepath.Dir(nearest)
		info, err = os.Stat(nearest)
	}
	if err == nil && !info.IsDir() {
		return Check{Name: name, Status: Failed, Detail: nearest + " is not a directory", Fix: "move it away, or " + elsewhere}
	}
	if err == nil {
		err = writable(nearest)
	}
	if nearest == dir && err == nil {
		files, _ := filepath.Glob(filepath.Join(dir, "*.db*")) // as one run under sudo leaves them
		for i := 0; i < len(files) && err == nil; i++ {
			err = writable(files[i])
		}
	}
	switch {
	case errors.Is(err, syscall.ENOSPC):
		return Check{Name: name, Status: Failed, Detail: err.Error(), Fix: "free some space there, or " + elsewhere}
	case err != nil:
		return Check{Name: name, Status: Failed, Detail: err.Error(), Fix: "make it writable for this account, or " + elsewhere}
	case nearest != dir:
		return Check{Name: name, Status: OK, Detail: "the first call creates " + dir}
	case info.Mode()&0o077 != 0 && runtime.GOOS != "windows":
		return Check{Name: name, Status: Warning, Detail: dir + " is open to other accounts", Fix: "chmod 700 " + dir}
	}
	return Check{Name: name, Status: OK, Detail: dir + " is writable"}
}

// Chain verifies the audit log in dir.
func Chain(ctx context.Context, dir string) Check {
	const name = "audit"
	log, err := audit.Read(ctx, dir)
	if errors.Is(err, audit.ErrNoLog) {
		return Check{Name: name, Status: OK, Detail: "no call has been recorded yet"}
	} else if err != nil {
		return Problem(name, Failed, err.Error(), "make the log readable for this account, or move it away to start a new one")
	}
	defer log.Close()
	chain, err := log.Verify(ctx, "")
	var spooled int
	if err == nil {
		spooled, err = log.Spooled()
	}
	switch {
	case err != nil:
		return Problem(name, Failed, err.Error(), "keep a copy as evidence, compare it with auscult audit export of a backup, then move it away to start a new chain")
	case spooled > 0:
		return Check{
			Name: name, Status: Warning, Detail: measure.Count(spooled, "record waits", "records wait") + " in memory, outside the chain",
			Fix: "make " + dir + " writable and make any call, before this machine restarts",
		}
	}
	return Check{Name: name, Status: OK, Detail: fmt.Sprintf("the chain of %s holds", measure.Count(int(chain.Seq-chain.Start.Seq), "record", "records"))}
}

// SSH checks that the client runs. Its absence is a failure only if it is needed.
func SSH(ctx context.Context, needed bool) Check {
	version, err := exec.CommandContext(ctx, "ssh", "-V").CombinedOutput()
	if err == nil {
		return Check{Name: "ssh", Status: OK, Detail: strings.TrimSpace(string(version))}
	}
	c := Check{Name: "ssh", Status: Warning, Detail: "no other host can be reached: " + err.Error(), Fix: "install the OpenSSH client, and put it on PATH"}
	if needed {
		c.Status = Failed
	}
	return c
}
