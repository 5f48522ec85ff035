package diagnose

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/measure"
)

// Container is a container, with the name of its engine.
type Container struct {
	linux.Container
	Engine string
	// Listeners are those inside one that runs on a network of its own, and publishes a port.
	Listeners []linux.Socket
}

func containerRules() []Rule {
	return []Rule{
		{"container.killed", "A container of Docker or Podman ran out of memory or was killed. Without a memory limit a kill is info, as a slow stop ends the same way.",
			each((*Facts).containers, containerKilled)},
		{"container.restarting", "A container is being restarted after a failure, or has been restarted twice and is up for under a minute.", each((*Facts).containers, containerRestarting)},
		{"container.unhealthy", "A container fails its health check.", each((*Facts).containers, containerUnhealthy)},
		{"container.port", "A published port leads to one that listens only on the container's loopback. " +
			"If it leads to no listener, that is reported when a proxy passes requests there or the port is asked about.", deadEnds},
		{"container.failed", "A container ended badly, or could not start, in the last day. After an hour it is info, unless it has a restart policy.", each((*Facts).containers, containerFailed)},
	}
}

// containers lists those that are not plainly well.
func (f *Facts) containers() (all []*Container) {
	const most = 12
	list, _ := f.Containers()
	for i := range list {
		c := &list[i]
		recent := f.Now.Sub(c.Since()) < 24*time.Hour || c.Live() || f.during(c.Since())
		if len(all) < most && (c.Troubled() && recent || f.flaps(c) || c.State == "created" && c.Error != "" && recent) {
			all = append(all, c)
		}
	}
	return all
}

// checksContainer recognises the unit in which Podman runs a health check, ID.service or ID-SUFFIX.service. It fails
// with each check, so it counts only where the container's own state cannot be seen.
func (f *Facts) checksContainer(unit string) bool {
	id, _, _ := strings.Cut(strings.TrimSuffix(unit, ".service"), "-")
	if !linux.IsContainerID(id) {
		return false
	}
	list, _ := f.Containers()
	return slices.ContainsFunc(list, func(c Container) bool { return c.ID == id })
}

// flaps recognises a crash loop at a moment when the container happens to be up.
func (f *Facts) flaps(c *Container) bool {
	return c.State == "restarting" || c.Restarts >= 2 && f.Now.Sub(c.Since()) < time.Minute && (c.Live() || c.ExitCode != 0)
}

// aboutContainer starts a finding, and quotes what the container last said.
func (f *Facts) aboutContainer(c *Container, title string, quotes int) *Finding {
	n := &Finding{Severity: Critical, Title: "container " + c.Name + " " + title, Culprit: c.Name, about: subject("container " + c.ID), at: c.Since()}
	state := fmt.Sprintf("%s in %s, from %s", c.State, c.Engine, c.Image)
	if ending := c.Ending(); ending != "" {
		state += "; it " + ending
	}
	if c.Restarts > 0 {
		state += "; restarted " + measure.Count(c.Restarts, "time", "times")
	}
	if n.note("state", "%s", state); c.Error != "" {
		n.note("engine", "%s", clip(c.Error, 300))
	}
	t := &Trouble{At: c.Since()}
	t.Lines, _ = f.ContainerLog(c.ID)
	n.quote(t.telling(quotes)...)
	for _, p := range c.Ports {
		n.breaks = append(n.breaks, portSubject(p.Port))
	}
	// What it could not reach on this host may have a cause of its own.
	if l, ok := t.said(errRefused); ok {
		for _, port := range l.ports() {
			n.because = append(n.because, portSubject(port))
		}
	}
	return n.call("container_info", "container", c.Name)
}

func containerKilled(f *Facts, c *Container) *Finding {
	const killed = 128 + 9
	if !c.OOMKilled && (c.ExitCode != killed || !c.Ended()) || c.Live() && !f.flaps(c) {
		return nil
	}
	n := f.aboutContainer(c, "was killed at "+f.clock(c.Finished), 2)
	switch {
	case c.MemoryLimit > 0:
		n.Title += fmt.Sprintf(": it %sran out of memory (OOM) at its limit of %s", likely(!c.OOMKilled), size(c.MemoryLimit))
		n.Remedy = "raise its memory limit, or find why it needs so much"
	case c.OOMKilled:
		n.Title, n.because = n.Title+": the host ran out of memory (OOM)", []subject{memorySubject}
		n.Remedy = "find what uses the host's memory, and give containers limits"
	default:
		n.Remedy = "if nobody stopped it, look for the OOM killer in the kernel's log"
		if !f.flaps(c) {
			n.Severity = Info
		}
	}
	return n
}

func containerRestarting(f *Facts, c *Container) *Finding {
	if !f.flaps(c) {
		return nil
	}
	n := f.aboutContainer(c, "keeps restarting", 3)
	if !c.Live() && c.ExitCode == 0 {
		n.Severity = Warning
	}
	n.Remedy = "mend what its log reports; its restart policy is " + c.RestartPolicy
	return n.call("log_search", "container", c.Name)
}

func containerUnhealthy(f *Facts, c *Container) *Finding {
	if c.Health != "unhealthy" {
		return nil
	}
	n := f.aboutContainer(c, "is unhealthy: its health check has failed "+measure.Count(c.FailingStreak, "time", "times")+" in a row", 1)
	for _, check := range slices.Backward(c.Checks) {
		if check.ExitCode != 0 {
			n.note("check", "status %d at %s: %s", check.ExitCode, f.clock(check.Time), clip(check.Output, 240))
			break
		}
	}
	n.Severity, n.Remedy = Warning, "mend what the check reports, or the check itself"
	return n
}

func containerFailed(f *Facts, c *Container) *Finding {
	if c.Live() {
		return nil
	}
	n := f.aboutContainer(c, "failed at "+f.clock(c.Since()), 3)
	if c.RestartPolicy == "" || c.RestartPolicy == "no" {
		if n.Severity = Warning; f.Now.Sub(c.Since()) > time.Hour {
			n.Severity = Info
		}
	}
	n.Remedy = "mend what it reports and start it again, or remove it if it is done with"
	return n.call("log_search", "container", c.Name)
}

// deadEnds finds the published ports that the engine accepts connections on, and cannot pass on.
func deadEnds(f *Facts) (found []Finding) {
	list, _ := f.Containers()
	for i, c := range list {
		for _, p := range c.Ports {
			var inside, others []string
			reachable := false
			for _, s := range c.Listeners {
				if s.Protocol == "tcp" && int(s.Local.Port()) == p.Inside {
					inside, reachable = append(inside, s.Local.String()), reachable || !s.Local.Addr().IsLoopback()
				} else if !s.Local.Addr().IsLoopback() {
					others = append(others, s.Local.String())
				}
			}
			wanted := func() bool {
				return p.Port == f.Port || slices.ContainsFunc(f.mentions(linux.UpstreamMention), func(m linux.Mention) bool { return m.Port == p.Port })
			}
			if p.Protocol != "tcp" || reachable || len(inside) == 0 && (len(others) == 0 || !wanted()) {
				continue
			}
			why, remedy := "it listens only on "+some(inside, 2)+", its own loopback", "have it listen on 0.0.0.0 inside the container"
			if len(inside) == 0 {
				why, remedy = fmt.Sprintf("it listens on %s, not on port %d", some(others, 3), p.Inside), "publish the port that it listens on"
			}
			n := f.aboutContainer(&list[i], fmt.Sprintf("cannot be reached through port %d: %s", p.Port, why), 1)
			n.Severity, n.Remedy, n.about, n.breaks = Warning, remedy, portSubject(p.Port), nil
			found = append(found, *n.note("port", "%s", p))
		}
	}
	return found
}
