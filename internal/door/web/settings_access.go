package web

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/auscult/auscult/internal/account"
	"github.com/auscult/auscult/internal/config"
	"github.com/auscult/auscult/internal/login"
	"github.com/auscult/auscult/internal/policy"
	"github.com/auscult/auscult/internal/tool"
)

func (c *Console) accessRoutes() []route {
	return []route{
		{"GET /settings/users", config.Administer, c.usersPage},
		{"POST /settings/users/add", config.Administer, c.addUser},
		{"POST /settings/users/roles", config.Administer, c.setRoles},
		{"POST /settings/users/reset", config.Administer, c.resetUser},
		{"POST /settings/users/remove", config.Administer, c.removeUser},
		{"GET /settings/roles", config.Administer, c.rolesPage},
		{"GET /settings/tokens", config.Administer, c.tokensPage},
		{"POST /settings/tokens/create", config.Administer, c.createToken},
		{"POST /settings/tokens/revoke", config.Administer, c.revokeToken},
	}
}

// roleChoice is the template "role-checks".
type roleChoice struct{ All, Chosen []string }

type accessView struct {
	Self, URL string
	Roles     []string
	Users     []account.User
	Tokens    []login.Token
	// Made is a link or a token for Holder, shown this once.
	Made, Holder string
}

// Choice offers all roles, with these ticked.
func (a accessView) Choice(chosen []string) roleChoice { return roleChoice{a.Roles, chosen} }

func (v *visit) accessView(made string) (a accessView, err error) {
	s := v.console.server
	a = accessView{Self: v.caller.User, URL: s.URL(), Roles: s.Config().RoleNames(), Made: made, Holder: v.field("name")}
	if strings.HasPrefix(v.r.URL.Path, "/settings/tokens") {
		a.Tokens, err = s.Tokens(v.ctx)
	} else {
		a.Users, err = v.console.Accounts.Users(v.ctx)
	}
	return a, err
}

func (c *Console) usersPage(v *visit) error  { return v.showAccess("settings-users", "Users") }
func (c *Console) tokensPage(v *visit) error { return v.showAccess("settings-tokens", "Tokens") }

func (v *visit) showAccess(name, title string) error {
	a, err := v.accessView("")
	if err != nil {
		return err
	}
	return v.page(name, title, a)
}

// reveal answers with a secret that was just made, above the list as it is now.
func (v *visit) reveal(name, made string) error {
	a, _ := v.accessView(made) // a list that cannot be read must not cost the secret
	return v.fragment(name, a)
}

func (c *Console) addUser(v *visit) error {
	link, err := c.server.AddUser(v.ctx, v.caller, v.field("name"), v.r.PostForm["role"])
	if err != nil {
		return err
	}
	return v.reveal("settings-user-list", link)
}

func (v *visit) notSelf() error {
	if v.field("name") == v.caller.User {
		return errors.New("that would shut you out; another administrator can do it")
	}
	return nil
}

func (c *Console) resetUser(v *visit) error {
	if err := v.notSelf(); err != nil {
		return err
	}
	link, err := c.server.ResetUser(v.ctx, v.caller, v.field("name"))
	if err != nil {
		return err
	}
	return v.reveal("settings-user-list", link)
}

func (c *Console) setRoles(v *visit) error {
	name, roles := v.field("name"), v.r.PostForm["role"]
	if err := v.notSelf(); err != nil && !c.server.Roles(policy.Identity{User: name, Roles: roles}).May(config.Administer) {
		return err
	}
	if err := c.server.SetUserRoles(v.ctx, v.caller, name, roles); err != nil {
		return err
	}
	return v.goTo("/settings/users", "Saved the roles of "+name+".")
}

func (c *Console) removeUser(v *visit) error {
	err := v.notSelf()
	if err == nil {
		err = c.server.RemoveUser(v.ctx, v.caller, v.field("name"))
	}
	if err != nil {
		return err
	}
	return v.goTo("/settings/users", "Removed "+v.field("name")+".")
}

func (c *Console) createToken(v *visit) error {
	life, ok := tool.ParseAge(v.field("life"))
	if !ok {
		return errors.New("that is not a length of time; write 12h or 90d")
	}
	secret, err := c.server.CreateToken(v.ctx, v.caller, v.field("name"), v.r.PostForm["role"], life)
	if err != nil {
		return err
	}
	return v.reveal("settings-token-list", secret)
}

func (c *Console) revokeToken(v *visit) error {
	summary, err := c.server.RevokeToken(v.ctx, v.caller, v.field("id"))
	if err != nil {
		return err
	}
	return v.goTo("/settings/tokens", summary)
}

type roleView struct {
	Name string
	config.Role
	Members []string
}

// NoTools tells an empty list from one that was left out.
func (r roleView) NoTools() bool { return r.Tools != nil && len(r.Tools) == 0 }

func (c *Console) rolesPage(v *visit) error {
	users, err := c.Accounts.Users(v.ctx)
	if err != nil {
		return err
	}
	var roles []roleView
	settings := c.server.Config()
	for _, name := range settings.RoleNames() {
		r := roleView{Name: name, Role: settings.Role(name)}
		for _, u := range users {
			if slices.Contains(u.Roles, name) && !slices.Contains(r.Users, u.Name) {
				r.Members = append(r.Members, u.Name)
			}
		}
		r.Members = append(r.Members, r.Users...)
		for _, group := range r.Groups {
			r.Members = append(r.Members, "the group "+group)
		}
		var claims []string
		for _, claim := range slices.Sorted(maps.Keys(r.Claims)) {
			claims = append(claims, claim+"="+r.Claims[claim])
		}
		if claims != nil {
			r.Members = append(r.Members, strings.Join(claims, " and "))
		}
		roles = append(roles, r)
	}
	return v.page("settings-roles", "Roles", roles)
}
