package collect

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/status"
)

// Engines are a host's container engines. Both lists are empty on a host that has none.
type Engines struct {
	// Open are those that can be asked without starting or setting up anything.
	Open   []host.Runtime
	Closed []ClosedEngine
}

// ClosedEngine is one whose containers cannot be seen. Why is status.Unavailable if it is stopped.
type ClosedEngine struct {
	Name string
	Why  error
}

// Missed reports the closed engines as gaps.
func (e *Engines) Missed(h host.Host) {
	for _, closed := range e.Closed {
		h.Missed("containers of "+closed.Name, closed.Why)
	}
}

// MissedRunning is Missed for a caller that wants only what runs, of which a stopped engine has nothing.
func (e *Engines) MissedRunning(h host.Host) {
	for _, closed := range e.Closed {
		if status.Of(closed.Why) != status.Unavailable {
			h.Missed("containers of "+closed.Name, closed.Why)
		}
	}
}

// Unanswered says why no engine can be asked, if none can.
func (e *Engines) Unanswered(h host.Host) error {
	switch {
	case len(e.Open) > 0:
		return nil
	case len(e.Closed) == 0:
		return status.Errorf(status.Unavailable, "neither Docker nor Podman is in use on %s; for an engine that listens elsewhere, set container_sockets", h.Name())
	}
	var causes []string
	for _, closed := range e.Closed {
		causes = append(causes, fmt.Sprintf("%s: %v", closed.Name, closed.Why))
	}
	return status.Errorf(status.Of(e.Closed[0].Why), "%s", strings.Join(causes, "; "))
}

const (
	systemdRuns = "/run/systemd/system"
	// systemd keeps these links while the unit is active.
	dockerUnit, dockerSnapUnit = "/run/systemd/units/invocation:docker.service", "/run/systemd/units/invocation:snap.docker.dockerd.service"
	dockerPID, dockerData      = "/run/docker.pid", "/var/lib/docker"
	// Podman makes "alive" at its first run after a boot, when it also resets the state of every container.
	podmanProgram, podmanAlive, podmanData = "/usr/bin/podman", "/run/libpod/alive", "/var/lib/containers/storage"
	podmanStored                           = podmanData + "/*-containers/*/userdata"
	// Without its pause process, rootless Podman would start one and leave it running.
	rootlessPause = "/run/user/*/libpod/tmp/pause.pid"
	// Podman 6 keeps this instead, under PODMAN_NO_PAUSE_PROCESS.
	rootlessHandles = "/run/user/*/libpod/tmp/ns_handles"
)

var (
	errDockerStopped = status.Errorf(status.Unavailable, "the daemon is stopped, and looking does not start it")
	errPodmanIdle    = status.Errorf(status.Unavailable, "it has not run since boot, so none of its containers runs; asking it would reset their state")
	errPodmanAway    = status.Errorf(status.Unavailable, "its pause process has gone, and asking would start one")
	errNoPause       = errors.New("it runs without a pause process, and asking could start one")
	errNeedsRoot     = status.Errorf(status.Denied, "needs root: --sudo, or sudo = true for this host")
)

// engineSigns is what the file system shows of the engines.
type engineSigns struct {
	self  host.Self
	infos []host.Info
	files Files
}

func (s *engineSigns) find(name string) host.Info {
	if i := slices.IndexFunc(s.infos, func(info host.Info) bool { return info.Path == name }); i >= 0 {
		return s.infos[i]
	}
	return host.Info{Err: fs.ErrNotExist}
}

func (s *engineSigns) has(name string) bool { return s.find(name).Err == nil }

func (s *engineSigns) matching(glob string) []host.Info {
	return slices.DeleteFunc(slices.Clone(s.infos), func(info host.Info) bool { return info.Err != nil || !host.MatchGlob(glob, info.Path) })
}

// FindEngines looks for Docker and Podman, system-wide and rootless, without connecting to either: a connection to
// the socket of a stopped Docker starts it. It takes one round trip, and another to confirm a pid file.
func FindEngines(ctx context.Context, h host.Host) (e Engines, err error) {
	var s engineSigns
	if s.self, err = h.Self(ctx); err != nil {
		return e, err
	}
	err = Together(
		func() (err error) {
			s.infos, err = h.Stat(ctx, host.NoFollow, string(host.DockerSocket), systemdRuns, dockerUnit, dockerSnapUnit, dockerData,
				podmanProgram, podmanAlive, podmanData, podmanStored, host.RootlessSockets, rootlessPause, rootlessHandles, "/run/user/*")
			return err
		},
		func() (err error) { s.files, err = Read(ctx, h, dockerPID, rootlessPause, etcPasswd); return err },
	)
	if err != nil {
		return e, err
	}
	var doubts []engineDoubt
	chosen := h.Settings().ContainerSockets
	for _, socket := range chosen {
		if socket == host.DockerSocket || "/var"+socket == host.DockerSocket {
			doubts = e.addDocker(&s)
		} else {
			e.Open = append(e.Open, host.Runtime{Socket: socket})
		}
	}
	if len(chosen) == 0 {
		doubts = e.addDocker(&s)
		e.addPodman(&s)
		doubts = append(doubts, e.addRootless(&s)...)
	}
	return e, e.settle(ctx, h, doubts)
}

// engineDoubt is an engine that is open only if a process has one of some names.
type engineDoubt struct {
	runtime   host.Runtime
	pid       string
	names     []string
	otherwise error
}

func (e *Engines) addDocker(s *engineSigns) []engineDoubt {
	docker := host.Runtime{Socket: host.DockerSocket}
	switch socket := s.find(string(docker.Socket)); {
	case strings.Contains(socket.Target, "podman"): // podman-docker's link
	case status.Of(socket.Err) == status.NotFound:
		if s.has(dockerData) {
			e.Closed = append(e.Closed, ClosedEngine{docker.Name(), errDockerStopped})
		}
	case socket.Err != nil:
		e.Closed = append(e.Closed, ClosedEngine{docker.Name(), socket.Err})
	case s.has(dockerUnit), s.has(dockerSnapUnit), status.Of(s.find(systemdRuns).Err) == status.NotFound:
		e.Open = append(e.Open, docker)
	default:
		return []engineDoubt{{docker, s.files.Text(dockerPID), []string{"dockerd"}, errDockerStopped}}
	}
	return nil
}

func (e *Engines) addPodman(s *engineSigns) {
	var podman host.Runtime
	switch {
	case s.has(podmanAlive) && s.has(podmanData) && s.self.UID == 0:
		e.Open = append(e.Open, podman)
	case (s.has(podmanAlive) || s.has(podmanData)) && s.self.UID != 0:
		e.Closed = append(e.Closed, ClosedEngine{"root's podman", errNeedsRoot})
	case len(s.matching(podmanStored)) > 0:
		e.Closed = append(e.Closed, ClosedEngine{podman.Name(), errPodmanIdle})
	}
}

func (e *Engines) addRootless(s *engineSigns) (doubts []engineDoubt) {
	users := linux.ParseAccounts(s.files[etcPasswd].Data)
	dirs := s.matching("/run/user/*")
	slices.SortFunc(dirs, func(a, b host.Info) int { return a.UID - b.UID })
	hidden := false
	for _, dir := range dirs {
		if dir.UID == 0 || path.Base(dir.Path) != strconv.Itoa(dir.UID) {
			continue
		}
		if s.self.UID != 0 && s.self.UID != dir.UID {
			hidden = true
			continue
		}
		owner, _ := users.Find(strconv.Itoa(dir.UID))
		owner.GID = dir.GID
		// A link there could lead root to any socket.
		if socket := s.find(dir.Path + "/docker.sock"); socket.Err == nil && socket.Mode&fs.ModeSocket != 0 {
			e.Open = append(e.Open, host.Runtime{Socket: host.Socket(socket.Path), Owner: &owner})
		}
		if pause := dir.Path + "/libpod/tmp/pause.pid"; s.has(pause) {
			doubts = append(doubts, engineDoubt{host.Runtime{Owner: &owner}, s.files.Text(pause), []string{"catatonit", "podman", "podman pause"}, errPodmanAway})
		} else if s.has(dir.Path + "/libpod/tmp/ns_handles") {
			e.Closed = append(e.Closed, ClosedEngine{host.Runtime{Owner: &owner}.Name(), errNoPause})
		}
	}
	if hidden && s.has(podmanProgram) {
		e.Closed = append(e.Closed, ClosedEngine{"other users' podman", errNeedsRoot})
	}
	return doubts
}

func (e *Engines) settle(ctx context.Context, h host.Host, doubts []engineDoubt) error {
	comms := make([]string, len(doubts))
	for i, d := range doubts {
		if pid, err := strconv.Atoi(d.pid); err == nil && pid > 0 {
			comms[i] = linux.ProcPath(pid, "comm")
		}
	}
	files, err := Read(ctx, h, slices.DeleteFunc(slices.Clone(comms), func(name string) bool { return name == "" })...)
	for i, d := range doubts {
		switch {
		case slices.Contains(d.names, files.Text(comms[i])):
			e.Open = append(e.Open, d.runtime)
		case errors.Is(files[comms[i]].Err, fs.ErrPermission):
			e.Closed = append(e.Closed, ClosedEngine{d.runtime.Name(), errNeedsRoot})
		default:
			e.Closed = append(e.Closed, ClosedEngine{d.runtime.Name(), d.otherwise})
		}
	}
	return err
}
