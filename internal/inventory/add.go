package inventory

import (
	"context"
	"fmt"
	"strings"

	"github.com/auscult/auscult/internal/config"
	"github.com/auscult/auscult/internal/policy"
	"github.com/auscult/auscult/internal/ssh"
	"github.com/auscult/auscult/internal/tool"
)

// Addition is a host on its way into the inventory.
type Addition struct {
	Name string
	Host config.Host
}

// Edit is the change to the configuration.
func (a Addition) Edit(d *config.Draft) error { return d.AddHost(a.Name, a.Host) }

// Target checks the addition against a file, and gives the settings that the host is about to have, its groups' included.
func (a Addition) Target(file string, tools []*tool.Tool) (*policy.Target, error) {
	next, err := config.Preview(file, a.Edit)
	if err != nil {
		return nil, err
	}
	return Target(next, a.Name, tools)
}

// Target gives the settings of a host in the inventory, whatever a role would make of them.
func Target(c *config.Config, name string, tools []*tool.Tool) (*policy.Target, error) {
	if _, listed := c.Hosts[name]; !listed {
		return nil, fmt.Errorf("%.64q is not in the inventory", name)
	}
	p, err := policy.New(c, policy.Flags{Hosts: []string{name}}, tools, nil)
	if err != nil {
		return nil, err
	}
	return p.Inventory()[0], nil
}

// Presents words a host's key for the person who is to compare it.
func Presents(name string, key ssh.HostKey) string {
	return fmt.Sprintf("%s presents the %s key %s", name, key.Algorithm, key.Fingerprint)
}

// Trust makes sure that a host's key is known, and says so if it had to be added. An unknown key must have
// the fingerprint or, if that is empty, pass accept.
func Trust(ctx context.Context, c ssh.Client, fingerprint string, accept func(ssh.HostKey) error) (string, error) {
	known, err := c.KeyIsKnown(ctx)
	if err != nil || known && fingerprint == "" {
		return "", err
	}
	key, err := c.FetchKey(ctx)
	if err != nil {
		return "", err
	}
	switch want := "SHA256:" + strings.TrimPrefix(strings.TrimRight(strings.TrimSpace(fingerprint), "="), "SHA256:"); {
	case fingerprint == "":
		err = accept(key)
	case want != key.Fingerprint:
		err = fmt.Errorf("%s, not %s; nothing was trusted", Presents(c.Name, key), want)
	}
	if err != nil || known {
		return "", err
	}
	file, err := c.Trust(ctx, key)
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("trusted the %s key %s in %s\n", key.Algorithm, key.Fingerprint, file), nil
}
