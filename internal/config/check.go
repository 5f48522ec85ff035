package config

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/auscult/auscult/internal/host"
)

// check validates the values and makes paths absolute. It reports the first fault.
func (c *Config) check() error {
	var first error
	at := func(key string, err error) {
		if err != nil && first == nil {
			first = c.Errorf(key, "%w", err)
		}
	}
	at("profile", c.Profile.Check())
	at("paths.read", c.grants(c.Paths.Read, true))
	at("paths.write", c.grants(c.Paths.Write, true))
	at("paths.deny", c.denials(c.Paths.Deny, true))
	checkThresholds("thresholds.", c.Thresholds, at)
	c.Limits.check(at)
	c.Change.check(at)
	c.Audit.check(at)
	c.Commands.Check(func(key string, err error) { at("commands."+key, err) })
	c.Probe.Check(func(key string, err error) { at("probe."+key, err) })
	c.GitHub.check(at)
	for _, socket := range c.ContainerSockets {
		at("container_sockets", socket.Check())
	}
	if c.SSH.Config != "" {
		var err error
		c.SSH.Config, err = LocalPath(c.SSH.Config, c.File)
		at("ssh.config", err)
	}
	if c.Mask.Key != "" {
		var err error
		c.Mask.Key, err = LocalPath(c.Mask.Key, c.File)
		at("mask.key", err)
	}
	c.checkHosts(at)
	c.checkServer(at)
	c.checkRoles(at)
	c.checkModels(at)
	return first
}

// Check accepts a profile's name, or none.
func (p Profile) Check() error {
	if p == "" || slices.Contains(Profiles(), p) {
		return nil
	}
	return fmt.Errorf("no profile %q; use restricted, standard or developer", p)
}

func checkThresholds(prefix string, t host.Thresholds, at func(string, error)) {
	for field, value := range reflect.ValueOf(t).Fields() {
		name := field.Tag.Get("toml")
		if n := value.Float(); !(n >= 0) {
			at(prefix+name, errors.New("must be a positive number"))
		} else if n > 100 && strings.HasSuffix(name, "_percent") && name != "cpu_percent" {
			at(prefix+name, errors.New("must be at most 100"))
		}
	}
}

// Overlay returns base with the thresholds that over sets.
func Overlay(base, over host.Thresholds) host.Thresholds {
	for field, value := range reflect.ValueOf(over).Fields() {
		if !value.IsZero() {
			reflect.ValueOf(&base).Elem().FieldByIndex(field.Index).Set(value)
		}
	}
	return base
}

// check holds each limit to the ceiling that no setting lifts.
func (l Limits) check(at func(string, error)) {
	for _, limit := range []struct {
		key            string
		value, ceiling int
	}{
		{"answer_kib", l.AnswerKiB, 256},
		{"rows", l.Rows, 2000},
		{"calls_per_minute", l.CallsPerMinute, 60000},
		{"burst", l.Burst, 20000},
		{"calls_at_once", l.CallsAtOnce, 1600},
		{"hosts_at_once", l.HostsAtOnce, 512},
		{"connections", l.Connections, 4096},
		{"request_kib", l.RequestKiB, 4096},
	} {
		if limit.value < 0 || limit.value > limit.ceiling {
			at("limits."+limit.key, fmt.Errorf("must be from 1 to %d", limit.ceiling))
		}
	}
	if t := l.Timeout.Value(); l.Timeout != "" && (t < time.Second || t > 5*time.Minute) {
		at("limits.timeout", errors.New(`must be from "1s" to "5m"`))
	}
}

// WithDefaults fills in the limits that are not set.
func (l Limits) WithDefaults(p Profile) Limits {
	answer, rows, timeout := 64, 500, Duration("15s")
	if p == Developer {
		answer, rows, timeout = 128, 1000, "1m"
	}
	return Limits{
		AnswerKiB: cmp.Or(l.AnswerKiB, answer), Rows: cmp.Or(l.Rows, rows), Timeout: cmp.Or(l.Timeout, timeout),
		CallsPerMinute: cmp.Or(l.CallsPerMinute, 600), Burst: cmp.Or(l.Burst, 200), CallsAtOnce: cmp.Or(l.CallsAtOnce, 16),
		HostsAtOnce: cmp.Or(l.HostsAtOnce, 32), Connections: cmp.Or(l.Connections, 256), RequestKiB: cmp.Or(l.RequestKiB, 1024),
	}
}
