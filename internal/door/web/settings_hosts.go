package web

import (
	"errors"
	"fmt"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/auscult/auscult/internal/config"
	"github.com/auscult/auscult/internal/engine"
	"github.com/auscult/auscult/internal/inventory"
	"github.com/auscult/auscult/internal/ssh"
	"github.com/auscult/auscult/internal/tool"
)

const hostsOnPage = 20

func (c *Console) inventoryRoutes() []route {
	return []route{
		{"GET /settings", config.Administer, func(v *visit) error { return v.page("settings-hosts", "Hosts", c.inventory(v)) }},
		{"GET /settings/hosts/rows", config.Administer, func(v *visit) error { return v.fragment("settings-host-rows", c.inventory(v)) }},
		{"POST /settings/hosts/add", config.Administer, c.addHost},
		{"POST /settings/hosts/recheck", config.Administer, c.recheckHost},
		{"POST /settings/hosts/remove", config.Administer, c.removeHost},
	}
}

type inventoryView struct {
	Query, Next string
	Total       int
	Hosts       []inventory.Addition
}

// inventory lists the configuration's hosts, which an administrator keeps even without a role on them.
func (c *Console) inventory(v *visit) inventoryView {
	settings, view, after := c.server.Config(), inventoryView{Query: v.field("q")}, v.field("after")
	var names []string
	for name, h := range settings.Hosts {
		if !matches(view.Query, h.Groups, name, h.SSH) {
			continue
		}
		// Only the first page is kept in order, so that a large inventory costs little more than a small one.
		if view.Total++; name > after && (len(names) <= hostsOnPage || name < names[hostsOnPage]) {
			at, _ := slices.BinarySearch(names, name)
			names = slices.Insert(names[:min(len(names), hostsOnPage)], at, name)
		}
	}
	if len(names) > hostsOnPage {
		names, view.Next = names[:hostsOnPage], link("/settings", "q", view.Query, "after", names[hostsOnPage-1])
	}
	for _, name := range names {
		view.Hosts = append(view.Hosts, inventory.Addition{Name: name, Host: settings.Host(name)})
	}
	return view
}

// addition reads the form. It refuses a secret in a field that is for its name before anything is recorded, and does not repeat it.
func (v *visit) addition() (a inventory.Addition, err error) {
	a.Name = v.field("name")
	h := config.Host{
		SSH: v.field("address"), User: v.field("user"), Key: v.field("key"), PasswordEnv: v.field("password_env"),
		Groups: strings.Fields(strings.ReplaceAll(v.field("groups"), ",", " ")),
	}
	if addr, err := netip.ParseAddr(strings.Trim(h.SSH, "[]")); err == nil {
		h.SSH = addr.String()
	}
	for line := range strings.Lines(v.field("read")) {
		if line = strings.TrimSpace(line); line != "" {
			h.Read = append(h.Read, line)
		}
	}
	if v.field("sudo") != "" {
		h.Sudo = new(true)
	}
	if v.field("gate") != "" {
		h.Mode = config.ModeGate
	}
	if port := v.field("port"); port != "" {
		if h.Port, err = strconv.Atoi(port); err != nil || h.Port == 0 {
			return a, errors.New("the port must be a number from 1 to 65535")
		}
	}
	for _, login := range []string{a.Name, h.SSH, h.User + "@"} {
		if _, rest, _ := strings.Cut(strings.TrimPrefix(login, "ssh://"), ":"); strings.Contains(rest, "@") {
			return a, errors.New("a login takes no password; give the user alone, and the name of a variable that holds it")
		}
	}
	if h.PasswordEnv != "" && (config.CheckVariable(h.PasswordEnv) != nil || os.Getenv(h.PasswordEnv) == "") {
		return a, errors.New("the server has no variable of that name; never type the password here, but set a variable such as WEB1_PASSWORD where the server starts")
	}
	if file, _ := config.LocalPath(h.Key, v.console.server.ConfigFile()); h.Key != "" {
		if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() {
			return a, errors.New("the server has no such key file; give its path on the server, not the key itself")
		}
	}
	a.Host = h
	return a, nil
}

// addHost takes two steps for a key that is unknown: it shows the fingerprint, and is then sent the one that the person accepted.
func (c *Console) addHost(v *visit) error {
	a, err := v.addition()
	if err != nil {
		return err
	}
	action := engine.Action{Name: "hosts add", Host: a.Name}
	for name := range strings.FieldsSeq("address port user key password_env groups read sudo gate fingerprint") {
		if v.field(name) != "" {
			action.Args = append(action.Args, tool.Field{Name: name, Value: v.field(name)})
		}
	}
	var unknown *ssh.HostKey
	summary, err := v.record(action, func() (trusted string, err error) {
		target, err := a.Target(c.server.ConfigFile(), c.server.Options().Tools)
		if err == nil && target.Mode != config.ModeLocal {
			trusted, err = inventory.Trust(v.ctx, v.engine.SSH(target.Name, target.Login), v.field("fingerprint"), func(key ssh.HostKey) error {
				unknown = &key
				return ssh.ErrUnknownKey
			})
		}
		if unknown != nil {
			return inventory.Presents(a.Name, *unknown) + ", which is unknown; nothing was added yet", nil
		}
		if err == nil {
			err = v.edit(a.Edit)
		}
		return trusted + "added " + a.Name, err
	})
	switch {
	case err != nil:
		return err
	case unknown != nil:
		return v.fragment("settings-fingerprint", struct {
			Name, Kind string
			Key        *ssh.HostKey
		}{a.Name, strings.Split(strings.TrimPrefix(unknown.Algorithm, "ssh-"), "-")[0], unknown})
	}
	return v.goTo("/settings", summary)
}

// recheckHost asks a host for its key again, and offers no credential.
func (c *Console) recheckHost(v *visit) error {
	name := v.field("name")
	return v.act(engine.Action{Name: "hosts check", Host: name}, link("/settings", "q", v.field("q")), func() (string, error) {
		target, err := inventory.Target(c.server.Config(), name, c.server.Options().Tools)
		if err != nil {
			return "", err
		}
		client := v.engine.SSH(name, target.Login)
		known, err := client.KeyIsKnown(v.ctx)
		if err != nil {
			return "", err
		}
		key, err := client.FetchKey(v.ctx)
		if err == nil && !known {
			err = fmt.Errorf("%s, which is not trusted; remove the host and add it again", inventory.Presents(name, key))
		}
		return inventory.Presents(name, key) + ", which is trusted", err
	})
}

func (c *Console) removeHost(v *visit) error {
	name := v.field("name")
	return v.act(engine.Action{Name: "hosts remove", Host: name}, "/settings", func() (string, error) {
		return "removed " + name, v.edit(func(d *config.Draft) error { return d.RemoveHost(name) })
	})
}
