package netprobe

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
)

// List is the operator's [probe] table. The zero value allows nothing.
type List struct {
	// Targets holds targets, and networks with or without a port. Each allows the steps on the way to it.
	Targets []string `toml:"targets"`
	// Networks, if set, is where the listed names may lead.
	Networks []string `toml:"networks"`
}

// entry is one of Targets. Its Host is empty for a network.
type entry struct {
	Target
	network netip.Prefix
}

func parseEntry(text string) (e entry, err error) {
	if name, port, err := cutPort(text); err == nil {
		if network, err := netip.ParsePrefix(name); err == nil {
			return entry{Target{Port: port}, network}, nil
		}
	}
	err = e.UnmarshalText([]byte(text))
	if address, ok := e.Address(); ok {
		e.network = netip.PrefixFrom(address, address.BitLen())
	}
	return e, err
}

// Check reports each fault in the list, with its key below [probe].
func (l List) Check(at func(key string, err error)) {
	for _, text := range l.Targets {
		e, err := parseEntry(text)
		if address, ok := e.Address(); ok {
			err = neverProbed(address)
		}
		if strings.Contains(text, "*") && e.Path == "" {
			err = errors.New("holds a wildcard, through which a lookup could carry data out; list each name")
		}
		if err != nil {
			at("targets", fmt.Errorf("%q: %w", text, err))
		}
	}
	for _, text := range l.Networks {
		if _, err := netip.ParsePrefix(text); err != nil {
			at("networks", fmt.Errorf("%q is not a network, such as 10.0.0.0/8", text))
		}
	}
}

// Allows judges a target as it is written.
func (l List) Allows(t Target) error {
	address, isAddress := t.Address()
	if err := neverProbed(address); isAddress && err != nil {
		return err
	}
	for _, text := range l.Targets {
		e, err := parseEntry(text)
		if err == nil && (e.Host == t.Host || e.network.Contains(address)) && (t.Port == 0 || t.Port == e.Port) &&
			(t.Scheme == "" || t.Scheme == e.Scheme && t.Path == e.Path) {
			return nil
		}
	}
	if len(l.Targets) == 0 {
		return errors.New("no target is allowed; the operator can list some in [probe] targets")
	}
	const shown = 20
	listed := strings.Join(l.Targets[:min(len(l.Targets), shown)], ", ")
	if len(l.Targets) > shown {
		listed += " and more"
	}
	return fmt.Errorf("the target is not in [probe] targets; allowed: %s", listed)
}

// AllowsAddress judges the address that a connection to a target would go to.
func (l List) AllowsAddress(t Target, address netip.Addr) error {
	if err := l.Allows(t); err != nil {
		return err
	}
	if err := neverProbed(address); err != nil {
		return err
	}
	address = address.Unmap()
	own, isAddress := t.Address()
	inNetworks := slices.ContainsFunc(l.Networks, func(text string) bool {
		network, _ := netip.ParsePrefix(text) // checked when loaded
		return network.Contains(address)
	})
	switch {
	case isAddress && own != address:
		return fmt.Errorf("%s is not the target's address", address)
	case isAddress, inNetworks, t.Host == "localhost" && address.IsLoopback():
		return nil
	case len(l.Networks) > 0:
		return fmt.Errorf("%s is outside [probe] networks", address)
	case address.IsLoopback():
		return fmt.Errorf("%s is the host's own loopback; the operator can allow it in [probe] networks", address)
	}
	return nil
}

// neverProbed refuses the addresses at which clouds hand out credentials, and those that name no one machine.
func neverProbed(address netip.Addr) error {
	if address.Zone() != "" {
		return fmt.Errorf("%s is link-local, and is never probed", address)
	}
	for _, a := range []netip.Addr{address.Unmap(), embedded(address)} {
		switch {
		case a.IsLinkLocalUnicast():
			return fmt.Errorf("%s is link-local, and is never probed", address)
		case slices.Contains([]string{"fd00:ec2::254", "fd00:ec2::23", "fd20:ce::254", "100.100.100.200", "168.63.129.16", "192.0.0.192"}, a.String()):
			return fmt.Errorf("%s is a cloud's metadata service, and is never probed", address)
		case !a.IsLoopback() && !a.IsGlobalUnicast():
			return fmt.Errorf("%s is not the address of one machine, and is never probed", address)
		}
	}
	return nil
}

// embedded is the IPv4 address to which a translator or a tunnel would take an IPv6 one, or else the address itself.
func embedded(address netip.Addr) netip.Addr {
	in := func(network string) bool { return netip.MustParsePrefix(network).Contains(address) }
	switch b := address.As16(); {
	case address.IsLoopback():
	case in("::/96"), in("::ffff:0:0:0/96"), in("64:ff9b::/96"), in("64:ff9b:1::/48"):
		return netip.AddrFrom4([4]byte(b[12:]))
	case in("2002::/16"):
		return netip.AddrFrom4([4]byte(b[2:6]))
	}
	return address.Unmap()
}
