package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Host joins a host's settings with those of its groups. Its own come first, then each group's in the
// order listed; lists add up, and of the groups' profiles the narrowest applies.
func (c *Config) Host(name string) Host {
	h := c.Hosts[name]
	var shared Profile
	for _, name := range h.Groups {
		g := c.Groups[name]
		h.User, h.Port, h.Key, h.PasswordEnv = cmp.Or(h.User, g.User), cmp.Or(h.Port, g.Port), cmp.Or(h.Key, g.Key), cmp.Or(h.PasswordEnv, g.PasswordEnv)
		h.Mode, h.Sudo, h.Thresholds = cmp.Or(h.Mode, g.Mode), cmp.Or(h.Sudo, g.Sudo), Overlay(g.Thresholds, h.Thresholds)
		h.Read, h.Deny, h.Silence = slices.Concat(h.Read, g.Read), slices.Concat(h.Deny, g.Deny), slices.Concat(h.Silence, g.Silence)
		h.GateKey, shared = cmp.Or(h.GateKey, g.GateKey), Narrowest(shared, g.Profile)
		if h.ContainerSockets == nil {
			h.ContainerSockets = g.ContainerSockets
		}
	}
	h.Profile = cmp.Or(h.Profile, shared)
	if name == Local && h.SSH == "" {
		h.Mode = cmp.Or(c.Hosts[name].Mode, ModeLocal)
	}
	h.Mode = cmp.Or(h.Mode, ModeSSH)
	return h
}

// Narrowest picks the profile that grants less. An empty one is no opinion.
func Narrowest(a, b Profile) Profile {
	if a == "" || b != "" && slices.Index(Profiles(), b) < slices.Index(Profiles(), a) {
		return b
	}
	return a
}

func (c *Config) checkHosts(at func(key string, err error)) {
	for _, name := range slices.Sorted(maps.Keys(c.Groups)) {
		g, key := c.Groups[name], "groups."+name
		if g.SSH != "" || g.Groups != nil || g.Mode == ModeLocal {
			at(key, errors.New(`a group has no "ssh", "groups" or local mode; set those on its hosts`))
		}
		c.Groups[name] = c.checkHost(key, name, g, false, at)
	}
	for _, name := range slices.Sorted(maps.Keys(c.Hosts)) {
		c.Hosts[name] = c.checkMember(name, c.Hosts[name], at)
	}
}

func (c *Config) checkMember(name string, h Host, at func(string, error)) Host {
	key := "hosts." + name
	here := h.Mode == ModeLocal || h.Mode == "" && name == Local && h.SSH == ""
	if h.SSH != "" && here {
		at(key+".ssh", errors.New("a local host is not reached over ssh"))
	} else if h.SSH != "" {
		at(key+".ssh", checkDestination(h.SSH))
	}
	for _, group := range h.Groups {
		at(key+".groups", CheckHostName(group))
	}
	return c.checkHost(key, name, h, here, at)
}

func (c *Config) checkHost(key, name string, h Host, here bool, at func(string, error)) Host {
	at(key, CheckHostName(name))
	if !slices.Contains([]Mode{"", ModeSSH, ModeGate, ModeLocal}, h.Mode) {
		at(key+".mode", fmt.Errorf("%q is not a mode; use ssh, gate or local", h.Mode))
	}
	if h.User != "" {
		at(key+".user", CheckHostName(h.User))
	}
	if h.Port < 0 || h.Port > 65535 {
		at(key+".port", errors.New("must be from 1 to 65535"))
	}
	for name, file := range map[string]*string{".key": &h.Key, ".gate_key": &h.GateKey} {
		if *file != "" {
			var err error
			*file, err = LocalPath(*file, c.File)
			at(key+name, err)
		}
	}
	at(key+".password_env", CheckVariable(h.PasswordEnv))
	at(key+".profile", h.Profile.Check())
	at(key+".read", c.grants(h.Read, here))
	at(key+".deny", c.denials(h.Deny, here))
	checkThresholds(key+".thresholds.", h.Thresholds, at)
	for _, socket := range h.ContainerSockets {
		at(key+".container_sockets", socket.Check())
	}
	return h
}

// CheckHostName accepts what ssh cannot take for an option, nor a ProxyCommand for shell syntax.
func CheckHostName(name string) error {
	odd := strings.ContainsFunc(name, func(r rune) bool {
		return !strings.ContainsRune("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-@:+", r)
	})
	if odd || name == "" || len(name) > 253 || name[0] == '-' || name[0] == '@' || strings.Contains(name, "@-") {
		return fmt.Errorf("%.64q is not a name; use letters, digits, dots, dashes and underscores", name)
	}
	return nil
}

func checkDestination(destination string) error {
	bare := strings.TrimPrefix(destination, "ssh://")
	if CheckHostName(strings.NewReplacer("[", "", "]", "").Replace(bare)) != nil || bare == destination && strings.Count(bare, ":") == 1 {
		return errors.New("not a destination; write user@address or ssh://user@address:port")
	}
	return nil
}
