package local

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/auscult/auscult/internal/child"
	"github.com/auscult/auscult/internal/host"
)

func (s *system) Start(ctx context.Context, c host.Command) (io.ReadCloser, error) {
	path, found := lookPath(c.Program())
	if !found {
		return nil, c.Missing()
	}
	stdout, childStdout, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	p := &process{ctx: ctx, cancel: cancel, program: c.Program(), stdout: stdout, stderr: child.Buffer{Limit: host.MaxStderr}}
	cmd := exec.CommandContext(ctx, path, c.Args()...)
	cmd.Env, cmd.Dir, cmd.SysProcAttr = host.Environment(), "/", child.Attributes(true)
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = childStdout, &p.stderr, time.Second
	cmd.Cancel = func() error { return child.Kill(cmd.Process) }
	if err = errors.Join(cmd.Start(), childStdout.Close()); err != nil {
		return nil, errors.Join(err, p.Close())
	}
	s.groups.add(cmd.Process.Pid)
	// Closing the pipe frees the reader even if the kernel cannot end the program.
	context.AfterFunc(ctx, func() { _ = stdout.Close() })
	p.exited = make(chan error, 1)
	go func() {
		// Until it is reaped, the program's pid still safely names whatever it left behind.
		var info unix.Siginfo
		for errors.Is(unix.Waitid(unix.P_PID, cmd.Process.Pid, &info, unix.WEXITED|unix.WNOWAIT, nil), unix.EINTR) {
			continue
		}
		_ = child.Kill(cmd.Process)
		s.groups.remove(cmd.Process.Pid)
		p.exited <- cmd.Wait()
	}()
	p.result = sync.OnceValue(p.wait)
	return p, nil
}

func lookPath(program string) (string, bool) {
	for _, dir := range filepath.SplitList(host.SearchPath) {
		if path, err := exec.LookPath(dir + "/" + program); err == nil {
			return path, true
		}
	}
	return "", false
}

type process struct {
	ctx     context.Context //nolint:containedctx // Read has no other way to learn of cancellation
	cancel  context.CancelFunc
	program string
	stdout  *os.File
	stderr  child.Buffer
	exited  chan error
	result  func() error
}

func (p *process) Read(b []byte) (int, error) {
	n, err := p.stdout.Read(b)
	if err != nil {
		err = p.result()
	}
	return n, err
}

func (p *process) wait() error {
	select {
	case <-p.ctx.Done():
	case err := <-p.exited:
		if p.ctx.Err() != nil {
			break
		}
		if exit, ok := errors.AsType[*exec.ExitError](err); ok {
			return &host.ExitError{Program: p.program, Status: exit.ExitCode(), Stderr: p.stderr.String()}
		}
		if err == nil {
			return io.EOF
		}
		return err
	}
	return p.ctx.Err()
}

func (p *process) Close() error {
	p.cancel()
	if err := p.stdout.Close(); !errors.Is(err, os.ErrClosed) {
		return err
	}
	return nil
}
