package apply

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/auscult/auscult/internal/change"
	"github.com/auscult/auscult/internal/child"
	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/reserve"
)

// ask runs a program that changes nothing. With an *host.ExitError it still gives what was printed.
func ask(ctx context.Context, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "/bin/sh", append([]string{"-c", `"$@"`, "sh"}, args...)...) // for our PATH, not the account's
	stdout, stderr := child.Buffer{Limit: host.MaxOutput}, child.Buffer{Limit: host.MaxStderr}
	cmd.Env, cmd.Dir, cmd.SysProcAttr, cmd.Stdout, cmd.Stderr = host.Environment(), "/", child.Attributes(true), &stdout, &stderr
	cmd.Cancel, cmd.WaitDelay = func() error { return child.Kill(cmd.Process) }, time.Second
	err := cmd.Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); ctx.Err() != nil {
		return "", ctx.Err()
	} else if ok {
		err = &host.ExitError{Program: args[0], Status: exit.ExitCode(), Stderr: strings.Join(strings.Fields(stderr.String()), " ")}
	}
	return stdout.String(), err
}

func installed(ctx context.Context, program string) bool {
	_, err := ask(ctx, "command", "-v", program)
	return err == nil
}

func hasSystemd() bool {
	_, err := os.Stat("/run/systemd/system")
	return err == nil
}

// launch starts commands that outlive us: in a session and a scope of their own, with no pipe to this process.
// Their shell keeps a lock for as long as it lives, and leaves their exit status in the ledger.
func (r *record) launch(commands [][]string) error {
	var lines []string
	for _, command := range commands {
		var words []string
		for _, word := range command {
			words = append(words, "'"+strings.ReplaceAll(word, "'", `'\''`)+"'")
		}
		lines = append(lines, strings.Join(words, " "))
	}
	script := "umask 022\nledger=${0%/*}\n(" + strings.Join(lines, " &&\n") + `) </dev/null >"$ledger/` + outputFile + "\" 2>&1\n" +
		`echo $? 1<>"$ledger/` + exitFile + "\"\n" + `sync "$ledger/` + exitFile + "\"\n"
	if err := r.keep(runFile, strings.ReplaceAll(script, "'"+ledgerScript+"'", `"$ledger/`+scriptFile+`"`)); err != nil {
		return err
	}
	// The shell cannot draw on the reserve. So the status overwrites a block that it has, and the output finds some room.
	const room = "room"
	if err := cmp.Or(r.keep(exitFile, "    "), r.keep(room, strings.Repeat(" ", reserve.Slice/2)), os.Remove(r.file(room))); err != nil {
		return err
	}
	lock, err := os.Open(r.file(runFile))
	if err != nil {
		return err
	}
	defer lock.Close()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return err
	}
	// Where no scope can be had, as in some containers, the session alone must do.
	const inScope = `if [ -d /run/systemd/system ] && systemd-run --scope --quiet --collect true; then
		exec systemd-run --scope --quiet --collect --description='An approved change' /bin/sh "$0"; fi; exec /bin/sh "$0"`
	cmd := exec.Command("/bin/sh", "-c", inScope, r.file(runFile))
	cmd.Env, cmd.Dir, cmd.Stdin = append(host.Environment(), "HOME=/root"), "/", lock
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return err
	}
	go func() { _ = cmd.Wait() }() // the ledger has the outcome
	return nil
}

// ledgerScript, as a word of a command, stands for the proposal's script file.
const ledgerScript = "SCRIPT FILE"

func isLocked(name string) bool {
	f, err := os.Open(name)
	if err != nil {
		return false
	}
	defer f.Close()
	return syscall.Flock(int(f.Fd()), syscall.LOCK_SH|syscall.LOCK_NB) != nil
}

// await returns when a proposal's commands have ended, or in time to say that they have not.
func (s Site) await(ctx context.Context, id change.ID) {
	if deadline, ok := ctx.Deadline(); ok {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Until(deadline)*3/4)
		defer cancel()
	}
	for isLocked(filepath.Join(s.Dir, string(id), runFile)) && pause(ctx) {
		continue
	}
}

// tail gives the last lines of a program's output, redacted.
func tail(name string) ([]string, error) {
	const window, most = 64 << 10, 40
	f, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	_, short := f.Seek(-window, io.SeekEnd)
	text, err := io.ReadAll(io.LimitReader(f, window))
	if short == nil { // the first line may have lost the name of its secret
		_, text, _ = bytes.Cut(text, []byte("\n"))
	}
	lines := strings.FieldsFunc(change.View(string(text)), func(r rune) bool { return r == '\n' || r == '\r' })
	return lines[max(len(lines)-most, 0):], err
}
