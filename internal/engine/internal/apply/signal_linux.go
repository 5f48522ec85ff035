package apply

import (
	"fmt"
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/auscult/auscult/internal/change"
	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/measure"
	"github.com/auscult/auscult/internal/policy"
	"github.com/auscult/auscult/internal/redact"
	"github.com/auscult/auscult/internal/status"
)

func (s Site) planSignal(r change.Request) (*plan, error) {
	// The handle is a pidfd. It is taken before the start time is read, so a pid that is used again gets no signal.
	handle, err := os.FindProcess(r.PID)
	if err != nil {
		return nil, err
	}
	p := &plan{release: func() { _ = handle.Release() }, back: wayBack{None: "a signal cannot be taken back"}}
	if err := s.describeProcess(p, r.PID); err != nil {
		p.close()
		return nil, err
	}
	p.do = func() error { return handle.Signal(unix.SignalNum("SIG" + strings.ToUpper(r.Action))) }
	return p, nil
}

func (s Site) describeProcess(p *plan, pid int) error {
	read := func(name string) []byte {
		text, _ := os.ReadFile(linux.ProcPath(pid, name)) // one that has gone does not parse
		return text
	}
	stat, found := linux.ParseProcessStat(read("stat"))
	owner, _ := linux.ParseProcessStatus(read("status"))
	switch uid := os.Geteuid(); {
	case !found || stat.State == linux.Zombie || owner.Leader != pid:
		return status.Errorf(status.NotFound, "no process has the pid %d", pid)
	case pid == 1 || stat.Kernel || pid == os.Getpid():
		return policy.Refuse("never: process", "pid %d is init, the kernel's or Auscult's own, and is never signalled", pid)
	case uid != 0 && owner.UID != uid:
		return status.Errorf(status.Denied, "pid %d is another account's; run Auscult as root, or use a gate", pid)
	}
	if err := s.Rules.MayChange(change.Signal, stat.Name); err != nil {
		return err
	}
	p.pin = change.Sum(bootID(), fmt.Sprint(pid, stat.StartTick))
	p.Add("process", fmt.Sprintf("%s, %s, of user %s", stat.Name, stat.State, nameIn("/etc/passwd", owner.UID)))
	var up unix.Timespec
	if unix.ClockGettime(unix.CLOCK_BOOTTIME, &up) == nil {
		p.Add("started", measure.Clock(time.Now().Add(time.Duration(stat.StartTick)*linux.Tick-time.Duration(up.Nano()))))
	}
	p.Add("unit", (&linux.Process{Cgroups: linux.ParseCgroups(read("cgroup"))}).Unit())
	if s.ShowText {
		p.Add("command", strings.Join(redact.Args(strings.Split(strings.TrimRight(string(read("cmdline")), "\x00"), "\x00")), " "))
	}
	return nil
}
