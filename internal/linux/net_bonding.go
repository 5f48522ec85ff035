package linux

import "strings"

// Bond is a group of links that stand in for each other.
type Bond struct {
	Name, Mode string
	Members    []BondMember
}

// BondMember is one link of a bond.
type BondMember struct {
	Name     string
	Up       bool
	Failures int64
}

// ParseBond reads /proc/net/bonding/NAME.
func ParseBond(name string, data []byte) Bond {
	b := Bond{Name: name}
	for line := range strings.Lines(string(data)) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), ": ")
		switch last := len(b.Members) - 1; {
		case key == "Bonding Mode":
			b.Mode = value
		case key == "Slave Interface":
			b.Members = append(b.Members, BondMember{Name: value})
		case last < 0:
		case key == "MII Status":
			b.Members[last].Up = value == "up"
		case key == "Link Failure Count":
			b.Members[last].Failures = number(value)
		}
	}
	return b
}
