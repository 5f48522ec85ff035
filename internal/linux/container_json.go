package linux

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
)

// The decoder's own errors are not passed on, since they can quote the input.
var errContainerJSON = errors.New("the answer is not a container engine's JSON")

// ParseContainerList reads Docker's /containers/json or "podman ps --format=json".
func ParseContainerList(data []byte) ([]Container, error) {
	var listed []struct {
		ID, Image, State, Status string
		Names                    []string
	}
	if json.Unmarshal(data, &listed) != nil {
		return nil, errContainerJSON
	}
	containers := make([]Container, len(listed))
	for i, l := range listed {
		if !IsContainerID(l.ID) {
			return nil, errContainerJSON
		}
		c := Container{ID: l.ID, Image: l.Image, State: containerState(l.State)}
		for _, name := range l.Names {
			// A legacy link adds a name such as /web/db.
			if name = strings.TrimPrefix(name, "/"); !strings.Contains(name, "/") {
				c.Name = name
			}
		}
		// Status reads "Up 2 hours (health: starting)" or "Exited (137) 5 seconds ago".
		_, note, _ := strings.Cut(l.Status, "(")
		note, _, _ = strings.Cut(strings.TrimPrefix(note, "health: "), ")")
		c.ExitCode, _ = strconv.Atoi(note)
		c.setHealth(note)
		containers[i] = c
	}
	return containers, nil
}

// containerState puts Podman's finer states in Docker's words.
func containerState(state string) string {
	switch state = strings.ToLower(state); state {
	case "configured", "initialized":
		return "created"
	case "stopped":
		return "exited"
	}
	return state
}

func (c *Container) setHealth(health string) {
	if c.Live() && slices.Contains([]string{"starting", "healthy", "unhealthy"}, health) {
		c.Health = health
	}
}

// variableName keeps only the name of NAME=value.
type variableName string

func (v *variableName) UnmarshalText(text []byte) error {
	name, _, _ := strings.Cut(string(text), "=")
	*v = variableName(strings.Clone(name))
	return nil
}

type inspectedHealth struct {
	Status        string
	FailingStreak int
	Log           []struct {
		Start, Output string
		ExitCode      int
	}
}

// inspected is what Docker and Podman agree on. Podman's CreateCommand is left out: it holds the environment.
type inspected struct {
	ID, Name, Created, Path string
	Args                    []string
	RestartCount            int
	State                   struct {
		Status, Error, StartedAt, FinishedAt, CgroupPath string
		OOMKilled                                        bool
		Pid, ExitCode                                    int
		Health                                           *inspectedHealth
		Healthcheck                                      *inspectedHealth // Podman 3
	}
	Config struct {
		Image, User string
		Env         []variableName
		Labels      map[string]string
		Healthcheck struct{ Test []string }
	}
	HostConfig struct {
		Memory, NanoCpus, CPUQuota, CPUPeriod, PidsLimit int64
		Privileged                                       bool
		NetworkMode                                      string
		PortBindings                                     portBindings
		LogConfig                                        struct{ Type string }
		RestartPolicy                                    struct {
			Name              string
			MaximumRetryCount int
		}
	}
	Mounts []struct {
		Type, Source, Destination string
		RW                        bool
	}
	NetworkSettings struct {
		Ports    portBindings
		Networks map[string]struct{ IPAddress string }
	}
}

type portBindings map[string][]struct{ HostIP, HostPort string }

// ParseContainers reads Docker's /containers/ID/json, or the list that "podman container inspect" prints.
func ParseContainers(data []byte) ([]Container, error) {
	all := make([]inspected, 1)
	if json.Unmarshal(data, &all[0]) != nil {
		if all = nil; json.Unmarshal(data, &all) != nil {
			return nil, errContainerJSON
		}
	}
	containers := make([]Container, len(all))
	for i := range all {
		if !IsContainerID(all[i].ID) {
			return nil, errContainerJSON
		}
		containers[i] = all[i].container()
	}
	return containers, nil
}

func (in *inspected) container() Container {
	state, settings := in.State, in.HostConfig
	c := Container{
		ID: in.ID, Name: strings.TrimPrefix(in.Name, "/"), Image: in.Config.Image, State: containerState(state.Status), ExitCode: state.ExitCode,
		Inspected: true, OOMKilled: state.OOMKilled, PID: state.Pid, Restarts: in.RestartCount, RestartPolicy: cmp.Or(settings.RestartPolicy.Name, "no"),
		Created: engineTime(in.Created), Started: engineTime(state.StartedAt), Finished: engineTime(state.FinishedAt), Cgroup: state.CgroupPath,
		MemoryLimit: settings.Memory, TaskLimit: max(settings.PidsLimit, 0), CPULimit: float64(settings.NanoCpus) / 1e7,
		Privileged: settings.Privileged, User: in.Config.User, LogDriver: settings.LogConfig.Type,
		Command: append([]string{in.Path}, in.Args...), Labels: in.Config.Labels, Error: state.Error,
	}
	if most := settings.RestartPolicy.MaximumRetryCount; most > 0 {
		c.RestartPolicy += fmt.Sprintf(":%d", most)
	}
	if settings.CPUQuota > 0 {
		c.CPULimit = percent(float64(settings.CPUQuota), float64(cmp.Or(settings.CPUPeriod, 100_000)))
	}
	if test := in.Config.Healthcheck.Test; len(test) > 1 {
		c.HealthCommand = test[1:]
	}
	if health := cmp.Or(state.Health, state.Healthcheck); health != nil {
		c.setHealth(health.Status)
		c.FailingStreak = health.FailingStreak
		for _, check := range health.Log {
			c.Checks = append(c.Checks, HealthCheck{engineTime(check.Start), check.ExitCode, strings.TrimSpace(check.Output)})
		}
	}
	for _, name := range in.Config.Env {
		c.Variables = append(c.Variables, string(name))
	}
	slices.Sort(c.Variables)
	for _, m := range in.Mounts {
		c.Mounts = append(c.Mounts, ContainerMount{m.Destination, m.Type, m.RW, m.Source})
	}
	slices.SortFunc(c.Mounts, func(a, b ContainerMount) int { return strings.Compare(a.Inside, b.Inside) })
	for _, name := range slices.Sorted(maps.Keys(in.NetworkSettings.Networks)) {
		c.Networks = append(c.Networks, ContainerNetwork{name, in.NetworkSettings.Networks[name].IPAddress})
	}
	if c.Networks == nil && settings.NetworkMode != "" {
		c.Networks = []ContainerNetwork{{Name: settings.NetworkMode}}
	}
	// One that is down has only the ports that it asks for.
	if c.Ports = in.NetworkSettings.Ports.published(); c.Ports == nil {
		c.Ports = settings.PortBindings.published()
	}
	return c
}

func (b portBindings) published() (ports []PublishedPort) {
	for key, bindings := range b {
		inside, protocol, _ := strings.Cut(key, "/")
		for _, binding := range bindings {
			p := PublishedPort{binding.HostIP, int(number(binding.HostPort)), int(number(inside)), protocol}
			if p.Address == "0.0.0.0" || p.Address == "::" {
				p.Address = ""
			}
			ports = append(ports, p)
		}
	}
	slices.SortFunc(ports, func(a, b PublishedPort) int {
		return cmp.Or(a.Port-b.Port, a.Inside-b.Inside, strings.Compare(a.Protocol, b.Protocol), strings.Compare(a.Address, b.Address))
	})
	return slices.Compact(ports)
}

// engineTime is zero for what has not happened, which both engines date in the year 1.
func engineTime(text string) time.Time {
	at, err := time.Parse(time.RFC3339Nano, text)
	if err != nil || at.Unix() <= 0 {
		return time.Time{}
	}
	return at
}

// ParseEngineError finds the cause in the body of a failed request.
func ParseEngineError(body []byte) string {
	var failure struct{ Message string }
	_ = json.Unmarshal(body, &failure) // a proxy's page has no cause to give
	return failure.Message
}
