package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/auscult/auscult/internal/status"
)

// Role is one rule of auscult-server: who, and what they may or may not do. Its hosts, tools and paths hold together.
type Role struct {
	// A member is one of the users, is in one of the groups, or has all of the claims.
	Users  []string          `toml:"users"`
	Groups []string          `toml:"groups"`
	Claims map[string]string `toml:"claims"`

	// Deny turns the rule round, and makes a list that is left out mean everything.
	Deny bool `toml:"deny"`
	// Hosts holds names, globs and @groups.
	Hosts []string `toml:"hosts"`
	// Tools holds names, @toolsets and "*". Left out, it is DefaultTools.
	Tools []string `toml:"tools"`
	// Paths, unless left out, is all whose text the role shows.
	Paths []string     `toml:"paths"`
	May   []Permission `toml:"may"`

	// These replace the host's login.
	SSHUser string `toml:"ssh_user"`
	SSHKey  string `toml:"ssh_key"`
	Sudo    *bool  `toml:"sudo"`
}

// DefaultTools names, in a role, the tools that are in no toolset.
const DefaultTools = "@default"

// Permission is something beside calling tools.
type Permission string

// The permissions.
const (
	Administer  Permission = "administer"
	Approve     Permission = "approve"
	ReadHistory Permission = "history"
)

// Permissions lists them all.
func Permissions() []Permission { return []Permission{Administer, Approve, ReadHistory} }

func builtInRoles() map[string]Role {
	all := []string{"*"}
	return map[string]Role{
		"viewer":   {Hosts: all},
		"approver": {Hosts: all, May: []Permission{Approve}},
		"admin":    {Hosts: all, Tools: all, May: Permissions()},
	}
}

// RoleNames lists the file's roles in its order, and then the other built-in ones.
func (c *Config) RoleNames() []string {
	roles := builtInRoles()
	maps.Copy(roles, c.Roles)
	line := func(name string) int { return cmp.Or(c.lines["roles."+name], math.MaxInt) }
	return slices.SortedFunc(maps.Keys(roles), func(a, b string) int { return cmp.Or(cmp.Compare(line(a), line(b)), cmp.Compare(b, a)) })
}

// Role joins what the file says of a role with what is built in.
func (c *Config) Role(name string) Role {
	r, base := c.Roles[name], builtInRoles()[name]
	if r.Hosts == nil {
		r.Hosts = base.Hosts
	}
	if r.Tools == nil {
		r.Tools = base.Tools
	}
	if r.May == nil {
		r.May = base.May
	}
	return r
}

// CheckRole refuses a role that does not exist.
func (c *Config) CheckRole(name string) error {
	if names := c.RoleNames(); !slices.Contains(names, name) {
		return fmt.Errorf("no role %.64q; there are %s", name, strings.Join(names, ", "))
	}
	return nil
}

// NamesHost reports whether an entry of a role's hosts stands for this host.
func NamesHost(entry, name string, groups []string) bool {
	if group, ok := strings.CutPrefix(entry, "@"); ok {
		return slices.Contains(groups, group)
	}
	ok, _ := path.Match(entry, name) // a bad pattern names no host, which loading refuses
	return ok
}

func (c *Config) checkRoles(at func(string, error)) {
	for _, name := range slices.Sorted(maps.Keys(c.Roles)) {
		r, key := c.Roles[name], "roles."+name
		at(key, CheckHostName(name))
		at(key, c.Role(name).check(name))
		for _, entry := range r.Hosts {
			at(key+".hosts", c.checkRoleHost(entry))
		}
		for _, p := range r.May {
			if !slices.Contains(Permissions(), p) {
				at(key+".may", fmt.Errorf("no permission %q; use administer, approve or history", p))
			}
		}
		if r.Deny {
			at(key+".paths", c.denials(r.Paths, false))
		} else {
			at(key+".paths", c.grants(r.Paths, false))
		}
		if r.SSHUser != "" {
			at(key+".ssh_user", CheckHostName(r.SSHUser))
		}
		if r.SSHKey != "" {
			var err error
			r.SSHKey, err = LocalPath(r.SSHKey, c.File)
			at(key+".ssh_key", err)
		}
		c.Roles[name] = r
	}
}

func (r Role) check(name string) error {
	_, builtIn := builtInRoles()[name]
	login := r.SSHUser != "" || r.SSHKey != "" || r.Sudo != nil
	switch {
	case r.Deny && builtIn:
		return errors.New("a built-in role cannot deny; give this one another name")
	case r.Deny && login:
		return errors.New("a role that denies has no login")
	case r.Deny && slices.Contains([]bool{empty(r.Hosts), empty(r.Tools), empty(r.Paths), empty(r.May)}, true):
		return errors.New("an empty list would deny nothing; leave it out to mean everything")
	case !r.Deny && r.Hosts == nil && (len(r.May) == 0 || len(r.Tools) > 0 || r.Paths != nil || login || slices.Contains(r.May, Approve)):
		return errors.New(`needs hosts; ["*"] is all of them`)
	}
	return nil
}

func empty[T any](list []T) bool { return list != nil && len(list) == 0 }

// checkRoleHost catches a misspelt name, which in a denial would leave the host open.
func (c *Config) checkRoleHost(entry string) error {
	if _, err := path.Match(entry, ""); err != nil {
		return fmt.Errorf("%q is not a valid pattern", entry)
	}
	var known []string
	for name, h := range c.Hosts {
		if NamesHost(entry, name, h.Groups) {
			return nil
		}
		known = append(known, name)
	}
	group, isGroup := strings.CutPrefix(entry, "@")
	if _, declared := c.Groups[group]; isGroup && declared || strings.ContainsAny(entry, "*?[") && !isGroup {
		return nil
	}
	slices.Sort(known)
	return fmt.Errorf("no host or group %q in the inventory%s", entry, status.Closest(entry, known))
}
