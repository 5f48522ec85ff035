// Package inventory finds hosts in other programs' lists, and adds one only once a person has accepted its key.
package inventory

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/auscult/auscult/internal/config"
)

// Found is a host that another program knows.
type Found struct {
	Name string
	Host config.Host
	// Skip says why it cannot be imported, and Notes what is left out if it is.
	Skip  string
	Notes []string
}

// ansibleEntry is a group or, under the name "_meta", the hosts' variables.
type ansibleEntry struct {
	Hosts    []value                     `json:"hosts"`
	Children []value                     `json:"children"`
	Vars     map[string]map[string]value `json:"hostvars"`
	// Shared is only there if the hosts' variables lack those of their groups.
	Shared map[string]value `json:"vars"`
}

// value is the text of a scalar. Ansible wraps text from a plug-in as {"__ansible_unsafe": "..."}.
type value string

func (v *value) UnmarshalJSON(data []byte) error {
	var wrapped struct {
		Text *string `json:"__ansible_unsafe"`
	}
	switch {
	case data[0] == '"':
		return json.Unmarshal(data, (*string)(v))
	case json.Unmarshal(data, &wrapped) == nil && wrapped.Text != nil:
		*v = value(*wrapped.Text)
	case string(data) != "null":
		*v = value(data)
	}
	return nil
}

// Ansible reads the output of "ansible-inventory --list".
func Ansible(data []byte) ([]Found, error) {
	var entries map[string]ansibleEntry
	text, err := config.Text(data)
	if err != nil {
		return nil, fmt.Errorf("the inventory: %w", err)
	}
	err = json.Unmarshal(text, &entries)
	if _, listed := entries["_meta"]; err != nil || !listed {
		where := ""
		if bad, ok := errors.AsType[*json.SyntaxError](err); ok {
			where = fmt.Sprintf(" (line %d: %v)", 1+bytes.Count(text[:bad.Offset], []byte("\n")), bad)
		}
		return nil, fmt.Errorf("this is not the JSON of ansible-inventory --list%s; pipe that command's output to --ansible -", where)
	}
	groups := map[string][]string{}
	for _, group := range slices.Sorted(maps.Keys(entries)) {
		if len(entries[group].Shared) > 0 {
			return nil, fmt.Errorf("the variables of the group %.64q are not applied to its hosts; run ansible-inventory --list without --export", group)
		}
		for name := range members(entries, group) {
			groups[name] = append(groups[name], group)
		}
	}
	var found []Found
	for _, name := range slices.Sorted(maps.Keys(groups)) {
		found = append(found, ansibleHost(name, groups[name], entries["_meta"].Vars[name]))
	}
	return found, nil
}

// members lists the hosts of a group and of all groups below it.
func members(entries map[string]ansibleEntry, group string) map[string]bool {
	hosts, seen := map[string]bool{}, map[value]bool{}
	for queue := []value{value(group)}; len(queue) > 0; queue = queue[1:] {
		if next := queue[0]; !seen[next] {
			seen[next], queue = true, append(queue, entries[string(next)].Children...)
			for _, name := range entries[string(next)].Hosts {
				hosts[string(name)] = true
			}
		}
	}
	return hosts
}

func ansibleHost(name string, groups []string, vars map[string]value) Found {
	get := func(setting string) string {
		return string(cmp.Or(vars["ansible_ssh_"+setting], vars["ansible_"+setting]))
	}
	f := Found{Name: name, Host: config.Host{SSH: get("host"), User: get("user"), Key: get("private_key_file")}}
	for _, group := range groups {
		if err := config.CheckHostName(group); err != nil {
			f.Notes = append(f.Notes, "a group is left out, since "+err.Error())
		} else if group != "all" && group != "ungrouped" {
			f.Host.Groups = append(f.Host.Groups, group)
		}
	}
	port, err := strconv.Atoi(cmp.Or(get("port"), "0"))
	f.Host.Port = port
	connection := get("connection")
	switch connection = connection[strings.LastIndexByte(connection, '.')+1:]; {
	case !slices.Contains([]string{"", "ssh", "smart", "paramiko", "paramiko_ssh"}, connection):
		f.Skip = fmt.Sprintf("it is reached by %q, not SSH", connection)
	case strings.Contains(f.Host.SSH+f.Host.User+f.Host.Key+get("port"), "{{"):
		f.Skip = "its login is a template, which only Ansible can fill in"
	case err != nil:
		f.Skip = fmt.Sprintf("its port %.16q is not a number", get("port"))
	}
	if get("common_args")+get("extra_args")+get("args") != "" {
		f.Notes = append(f.Notes, "its ssh arguments are left out; put them in your SSH configuration")
	}
	if get("pass")+get("password") != "" {
		f.Notes = append(f.Notes, "its password is left out; set password_env")
	}
	if slices.Contains([]string{"true", "yes", "on", "1"}, strings.ToLower(get("become"))) {
		f.Notes = append(f.Notes, "ansible_become is left out; set sudo = true if Auscult is to use sudo there")
	}
	return f
}
