package policy

import (
	"slices"
	"strings"

	"github.com/auscult/auscult/internal/config"
)

// Identity is a caller of auscult-server, as its login vouches for it.
type Identity struct {
	User string
	// Subject repeats User if that is only the provider's id for the account, for want of a verified address.
	Subject string
	Groups  []string
	// Claims holds each claim's values as text.
	Claims map[string][]string
	// Roles were given to it by name, as to a local token.
	Roles []string
}

func (id Identity) isIn(name string, r config.Role) bool {
	named := func(user string) bool {
		address := strings.Contains(user, "@")
		if r.Deny && address && id.Subject != "" { // a client can ask for a token that leaves its address out
			return true
		}
		// Providers differ in the case that they give an address, and a denial must not miss it.
		return user == "*" || user == id.User || (r.Deny || address) && asciiLower(user) == asciiLower(id.User)
	}
	claimed := len(r.Claims) > 0
	for claim, value := range r.Claims {
		claimed = claimed && slices.Contains(id.Claims[claim], value)
	}
	return claimed || slices.Contains(id.Roles, name) || slices.ContainsFunc(r.Users, named) ||
		slices.ContainsFunc(r.Groups, func(group string) bool { return slices.Contains(id.Groups, group) })
}

// asciiLower leaves other letters alone: the Kelvin sign must not become a k.
func asciiLower(s string) string {
	return strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return r + 'a' - 'A'
		}
		return r
	}, s)
}

// Essence drops the claims that no role asks about, such as a token's times, so that a person's tokens make one caller.
func (id Identity) Essence(c *config.Config) Identity {
	sorted := func(list []string) []string { return slices.Compact(slices.Sorted(slices.Values(list))) }
	kept := Identity{User: id.User, Subject: id.Subject, Groups: sorted(id.Groups), Roles: sorted(id.Roles), Claims: map[string][]string{}}
	for _, r := range c.Roles {
		for claim := range r.Claims {
			if values := id.Claims[claim]; len(values) > 0 {
				kept.Claims[claim] = sorted(values)
			}
		}
	}
	return kept
}

// role is a rule with its name.
type role struct {
	name string
	config.Role
}

func (r role) rule() string { return "role " + r.name }

// Roles are the rules that apply to one identity, in the file's order.
type Roles struct {
	allow, deny []role
	// nameless is set if the identity has only its provider's id.
	nameless bool
}

// RolesOf finds an identity's roles.
func RolesOf(c *config.Config, id Identity) Roles {
	roles := Roles{nameless: id.Subject != ""}
	for _, name := range c.RoleNames() {
		switch r := (role{name, c.Role(name)}); {
		case !id.isIn(name, r.Role):
		case r.Deny:
			roles.deny = append(roles.deny, r)
		default:
			roles.allow = append(roles.allow, r)
		}
	}
	return roles
}

// Names lists them, those that deny last.
func (rs Roles) Names() []string {
	var names []string
	for _, r := range slices.Concat(rs.allow, rs.deny) {
		names = append(names, r.name)
	}
	return names
}

// Admit refuses an identity that has no role, or one that denies everything.
func (rs Roles) Admit() error {
	for _, r := range rs.deny {
		if r.Hosts == nil && r.Tools == nil && r.Paths == nil && r.May == nil {
			return Refuse(r.rule(), "the role %s denies this account everything", r.name)
		}
	}
	if len(rs.allow) == 0 {
		return Refuse(noRole, "this account has no role; an administrator can give it one")
	}
	return nil
}

// May reports whether they give a permission. For approving, that means on some host: ask Policy.MayApprove of each.
func (rs Roles) May(p config.Permission) bool {
	return rs.Admit() == nil && slices.ContainsFunc(rs.allow, func(r role) bool { return slices.Contains(r.May, p) }) &&
		!slices.ContainsFunc(rs.deny, func(r role) bool { return slices.Contains(r.May, p) && (r.Hosts == nil || p != config.Approve) })
}

// Nameless reports whether the caller's token leaves their address out. They have another name when it does not.
func (p *Policy) Nameless() bool { return p.roles != nil && p.roles.nameless }
