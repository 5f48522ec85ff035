package guard

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/logs"
	"github.com/auscult/auscult/internal/redact"
	"github.com/auscult/auscult/internal/status"
)

// Containers implements host.Host.
func (h *Host) Containers(ctx context.Context, r host.Runtime) ([]linux.Container, error) {
	answers, err := h.askRuntime(ctx, r, r.PodmanList, host.ListRequest())
	if err != nil {
		return nil, err
	}
	if len(answers) == 0 {
		return nil, status.Errorf(status.Unavailable, "%s does not serve Docker's API", r.Socket)
	}
	return linux.ParseContainerList(answers[0])
}

// Inspect implements host.Host.
func (h *Host) Inspect(ctx context.Context, r host.Runtime, names ...host.ContainerName) ([]linux.Container, error) {
	if len(names) == 0 {
		return nil, nil
	}
	requests := make([]host.Request, len(names))
	for i, name := range names {
		requests[i] = host.InspectRequest(name)
	}
	answers, err := h.askRuntime(ctx, r, func(self host.Self) host.Command { return r.PodmanInspect(self, names...) }, requests...)
	// Podman fails if any is missing, after it has printed the rest.
	if exit, ok := errors.AsType[*host.ExitError](err); ok && strings.Contains(exit.Stderr, "no such container") {
		err = nil
	}
	if err != nil {
		return nil, err
	}
	var all []linux.Container
	for _, answer := range answers {
		found, err := linux.ParseContainers(answer)
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	if _, err := h.settled(ctx); err != nil {
		return nil, err
	}
	for i := range all {
		h.screenContainer(&all[i])
	}
	return all, nil
}

func (h *Host) screenContainer(c *linux.Container) {
	rules := h.rules()
	for i, m := range c.Mounts {
		if path.IsAbs(m.Source) && rules.NotDenied(path.Clean(m.Source)) != nil {
			c.Mounts[i].Source = host.Hidden
		}
	}
	text := redact.String
	if c.Withheld = h.judged(rules.MayShowText()); c.Withheld != nil {
		c.Command, c.HealthCommand, c.Labels, text = nil, nil, nil, func(string) string { return "" }
	}
	c.Command, c.HealthCommand, c.Error = redact.Args(c.Command), redact.Args(c.HealthCommand), text(c.Error)
	for i := range c.Checks {
		c.Checks[i].Output = text(logs.WithoutColour(c.Checks[i].Output))
	}
	for name, value := range c.Labels {
		c.Labels[name] = redactedValue(name, value)
	}
}

// ContainerLog implements host.Host.
func (h *Host) ContainerLog(ctx context.Context, r host.Runtime, name host.ContainerName, q host.LogQuery) (log host.ContainerLog, err error) {
	if err := h.judged(h.rules().MayShowText()); err != nil {
		return log, err
	}
	// A tail can start inside a line, after the name that marks a secret. So more is asked for, and its first line dropped.
	const spare = 8
	wanted := q.Tail
	if wanted > 0 {
		q.Tail += spare
	}
	answers, err := h.askRuntime(ctx, r, func(self host.Self) host.Command { return r.PodmanLog(self, name, q) }, host.LogRequest(name, q))
	if len(answers) == 0 {
		return log, cmp.Or(err, status.Errorf(status.NotFound, "the container has just been removed"))
	}
	lines, remarks := linux.ParseContainerLog(answers[0])
	if len(remarks) > 0 {
		remark := errors.New(redact.String(remarks[len(remarks)-1]))
		if err != nil {
			return log, remark
		}
		h.Missed("part of the container's log", remark)
	}
	parts := 0
	for i, line := range lines {
		lines[i].Text, parts = logs.WithoutColour(line.Text), parts+line.Parts
	}
	before := ""
	for i, line := range lines {
		after := ""
		if i+1 < len(lines) {
			after = lines[i+1].Text
		}
		lines[i].Text, before = h.Mask.ScreenLine(before, line.Text, after), line.Text
	}
	if wanted > 0 && (parts >= q.Tail || len(lines) > wanted) {
		return host.ContainerLog{Lines: lines[max(1, len(lines)-wanted):], Older: true}, err
	}
	return host.ContainerLog{Lines: lines}, err
}

// askRuntime gives Podman's output, or the bodies of the requests that found what they named. Neither is screened.
func (h *Host) askRuntime(ctx context.Context, r host.Runtime, podman func(host.Self) host.Command, requests ...host.Request) ([][]byte, error) {
	self, err := h.Self(ctx)
	if err != nil {
		return nil, err
	}
	if r.Socket == "" {
		out, err := h.output(ctx, podman(self))
		if len(out) == 0 && err != nil {
			return nil, err
		}
		return [][]byte{out}, err
	}
	if err := h.mayConnect(r.Socket); err != nil {
		return nil, err
	}
	h.use(string(r.Socket))
	for _, request := range requests {
		h.note(&h.trail.Programs, "GET "+string(r.Socket)+" "+request.Path())
	}
	responses, err := h.system.Get(ctx, r.Socket, requests...)
	switch {
	case errors.Is(err, host.ErrNoListener):
		return nil, status.Errorf(status.Unavailable, "it is stopped: nothing listens on %s", r.Socket)
	case errors.Is(err, fs.ErrPermission) && r.Socket == host.DockerSocket && self.UID != 0:
		return nil, status.Errorf(status.Denied, "needs root (--sudo), the docker group, which is as strong, or a read-only proxy in container_sockets")
	case err != nil:
		return nil, late(err, string(r.Socket))
	}
	var bodies [][]byte
	for _, response := range responses {
		switch code := response.Status; code {
		case http.StatusOK:
			bodies = append(bodies, response.Body)
		case http.StatusNotFound:
		case http.StatusUnauthorized, http.StatusForbidden, http.StatusMethodNotAllowed:
			return nil, status.Errorf(status.Denied, "%s refuses the request (%d); a proxy must allow GET below /containers", r.Socket, code)
		default:
			return nil, fmt.Errorf("%s answered %d: %s", r.Name(), code, cmp.Or(redact.String(linux.ParseEngineError(response.Body)), http.StatusText(code)))
		}
	}
	return bodies, nil
}

func (h *Host) mayConnect(socket host.Socket) error {
	if !socket.Usual() && !slices.Contains(h.target.Settings.ContainerSockets, socket) {
		return fmt.Errorf("%s is neither Docker's socket nor in container_sockets", socket)
	}
	if network, address := socket.Dial(); network == "unix" {
		return h.judged(h.rules().NotDenied(address))
	}
	return nil
}
