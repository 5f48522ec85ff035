package linux

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Container is one of Docker's or Podman's. A listing fills the fields down to ExitCode; inspecting fills all.
type Container struct {
	ID, Name, Image string
	// State is created, running, paused, restarting, stopping, removing, exited or dead.
	State string
	// Health is starting, healthy or unhealthy, and empty without a check or once it has stopped.
	Health   string
	ExitCode int

	Inspected                  bool
	OOMKilled                  bool
	PID                        int
	Restarts                   int
	RestartPolicy              string
	Created, Started, Finished time.Time
	FailingStreak              int
	// Checks are the last health checks, oldest first.
	Checks []HealthCheck
	// Cgroup is given by Podman alone.
	Cgroup string
	// The limits are 0 where none is set. CPULimit is a percentage of one core.
	MemoryLimit, TaskLimit int64
	CPULimit               float64
	Privileged             bool
	User, LogDriver        string
	Ports                  []PublishedPort
	Networks               []ContainerNetwork
	Mounts                 []ContainerMount
	// Variables are the names in its environment. Their values are never parsed.
	Variables []string

	// These, and the output of Checks, are text: when policy hides them, Withheld says why.
	Command, HealthCommand []string
	Labels                 map[string]string
	Error                  string
	Withheld               error
}

// HealthCheck is one run of a container's check.
type HealthCheck struct {
	Time     time.Time `json:"time"`
	ExitCode int       `json:"exit_code"`
	Output   string    `json:"output,omitempty"`
}

// PublishedPort leads from a port of the host to one of a container.
type PublishedPort struct {
	Address  string `json:"address,omitempty"`
	Port     int    `json:"port"`
	Inside   int    `json:"inside"`
	Protocol string `json:"protocol"`
}

func (p PublishedPort) String() string {
	address := p.Address
	if strings.Contains(address, ":") {
		address = "[" + address + "]:"
	} else if address != "" {
		address += ":"
	}
	return fmt.Sprintf("%s%d->%d/%s", address, p.Port, p.Inside, p.Protocol)
}

// ContainerNetwork is a network that a container is on.
type ContainerNetwork struct {
	Name    string `json:"name"`
	Address string `json:"address,omitempty"`
}

func (n ContainerNetwork) String() string { return strings.TrimSpace(n.Name + " " + n.Address) }

// ContainerMount is a volume or a part of the host inside a container.
type ContainerMount struct {
	Inside   string `json:"inside"`
	Type     string `json:"type"`
	Writable bool   `json:"writable"`
	Source   string `json:"source,omitempty"`
}

// ShortID is the id as the engines show it.
func (c *Container) ShortID() string { return c.ID[:min(len(c.ID), 12)] }

// Live reports whether it has processes.
func (c *Container) Live() bool {
	return c.State == "running" || c.State == "paused" || c.State == "stopping"
}

// Ended reports whether ExitCode tells how its last run ended.
func (c *Container) Ended() bool {
	return c.State == "exited" || c.State == "restarting" || c.State == "dead"
}

// Troubled reports whether it is unhealthy, restarting or dead, or ended badly. SIGTERM is how one is stopped on purpose.
func (c *Container) Troubled() bool {
	const terminated = 128 + 15
	return c.Health == "unhealthy" || c.State == "restarting" || c.State == "dead" || !c.Live() && c.ExitCode != 0 && c.ExitCode != terminated
}

// Ending words how its last run ended, or why it could not start. It is "" for one that lives or never ran.
func (c *Container) Ending() string {
	const signalled, lastSignal, killed = 128, 31, 9
	switch signal := c.ExitCode - signalled; {
	case c.Live() || !c.Ended() && c.ExitCode == 0:
		return ""
	case !c.Ended():
		return fmt.Sprintf("could not start (status %d)", c.ExitCode)
	case c.OOMKilled:
		return fmt.Sprintf("ran out of memory and exited with status %d", c.ExitCode)
	case signal == killed:
		// Podman often leaves OOMKilled unset, and Docker does when it was the host that ran out.
		return "exited with status 137 (SIGKILL: from the OOM killer, a kill, or a stop that timed out)"
	case signal > 0 && signal <= lastSignal:
		return fmt.Sprintf("exited with status %d (%s)", c.ExitCode, signalName(signal))
	case c.ExitCode > signalled: // systemd's meanings do not hold here
		return fmt.Sprintf("exited with status %d", c.ExitCode)
	}
	return Exit{Exited, c.ExitCode}.String()
}

// IsContainerID reports whether it is a full id.
func IsContainerID(id string) bool {
	return len(id) == 64 && strings.Trim(id, "0123456789abcdef") == ""
}

// Since is when it came up or went down.
func (c *Container) Since() time.Time {
	switch {
	case c.Live():
		return c.Started
	case c.Finished.IsZero():
		return c.Created
	}
	return c.Finished
}

// Events are its last start and end, and its failed checks. An engine keeps no earlier ones.
func (c *Container) Events() []Event {
	end := Event{Time: c.Finished, Kind: UnitEvent, Text: c.Name + " " + cmp.Or(c.Ending(), "ended")}
	if c.OOMKilled {
		end.Kind = OOMEvent
	} else if !c.Live() && c.Troubled() {
		end.Kind = FailureEvent
	}
	start := Event{Time: c.Started, Kind: UnitEvent, Text: c.Name + " started"}
	if c.Restarts > 0 {
		start.Text += fmt.Sprintf(" (restart %d)", c.Restarts)
	}
	events := []Event{{Time: c.Created, Kind: UnitEvent, Text: c.Name + " was created from " + c.Image}, start, end}
	for _, check := range c.Checks {
		if check.ExitCode != 0 {
			events = append(events, Event{Time: check.Time, Kind: FailureEvent, Text: strings.TrimSuffix(c.Name+" failed a health check: "+check.Output, ": ")})
		}
	}
	return slices.DeleteFunc(events, func(e Event) bool { return e.Time.IsZero() })
}
