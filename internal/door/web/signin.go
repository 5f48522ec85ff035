package web

import (
	"context"
	"errors"
	"strings"

	"github.com/auscult/auscult/internal/account"
	"github.com/auscult/auscult/internal/engine"
	"github.com/auscult/auscult/internal/tool"
)

func (c *Console) signInRoutes() []route {
	return []route{
		{"GET /signin", anyone, c.signInPage},
		{"POST /signin", anyone, c.signIn},
		{"GET /signin/provider", anyone, c.toProvider},
		{"GET " + callbackPath, anyone, c.fromProvider},
		{"GET /welcome", anyone, func(v *visit) error { return v.page("welcome", "Choose a password", nil) }},
		{"POST /welcome/form", anyone, c.welcomeForm},
		{"POST /welcome", anyone, c.welcome},
		{"POST /signout", signedIn, c.signOut},
	}
}

// SetupLink is a new link for the first administrator. It is empty if somebody can sign in already.
func (c *Console) SetupLink(ctx context.Context) (string, error) {
	if c.hasProvider() {
		return "", nil
	}
	token, err := c.Accounts.SetupToken(ctx)
	if token == "" || err != nil {
		return "", err
	}
	return c.server.WelcomeLink(token), nil
}

// ownPath keeps a crafted link from sending a person elsewhere once they have signed in.
func ownPath(path string) string {
	if !strings.HasPrefix(path, "/") || strings.Contains(path, "//") || strings.ContainsFunc(path, func(r rune) bool { return r <= ' ' || r == '\\' }) {
		return "/"
	}
	return path
}

func (c *Console) signInPage(v *visit) error {
	empty, err := c.Accounts.Empty(v.ctx)
	if err != nil {
		return err
	}
	return v.page("signin", "Sign in", struct {
		Next            string
		Local, Provider bool
	}{ownPath(v.field("next")), !empty, c.hasProvider()})
}

func (c *Console) signIn(v *visit) error {
	g := v.guess("password")
	g.Name = v.field("name")
	token, err := c.Accounts.SignIn(v.ctx, g)
	if err != nil {
		c.server.LoginFailed(v.r, Door, c.knownName(v.ctx, g.Name), err)
		return err
	}
	return v.enter(token, g.Name, v.field("next"))
}

// knownName keeps a password that was typed as the name out of the records.
func (c *Console) knownName(ctx context.Context, name string) string {
	users, _ := c.Accounts.Users(ctx) // the record then has no name
	for _, u := range users {
		if u.Name == name {
			return name
		}
	}
	return ""
}

// enter hands a new session to the browser, once that is on the record, and ends the one that it had.
func (v *visit) enter(token, user, next string) error {
	v.caller = engine.Caller{Door: Door, User: user}
	_, err := v.record(engine.Action{Name: "sign in", Args: v.from()}, func() (string, error) {
		return "signed in", v.console.Accounts.SignOut(v.ctx, v.cookie(sessionCookie))
	})
	if err != nil {
		v.caller = engine.Caller{}
		return err
	}
	v.setCookie(sessionCookie, token)
	return v.goTo(ownPath(next), "")
}

func (v *visit) from() []tool.Field {
	return []tool.Field{{Name: "from", Value: v.console.server.ClientAddress(v.r)}}
}

// signOut ends the session first: that must work while the audit log does not.
func (c *Console) signOut(v *visit) error {
	err := c.Accounts.SignOut(v.ctx, v.token)
	if err == nil && v.field("everywhere") != "" {
		err = c.Accounts.SignOutAll(v.ctx, v.caller.User)
	}
	if err != nil {
		return err
	}
	v.setCookie(sessionCookie, "")
	if _, err := v.record(engine.Action{Name: "sign out"}, func() (string, error) { return "signed out", nil }); err != nil {
		c.server.Options().Log.Error("a sign-out was not recorded", "error", err)
	}
	return v.goTo("/signin", "You are signed out.")
}

func (c *Console) invited(v *visit) (string, error) {
	name, err := c.Accounts.Invited(v.ctx, v.field("token"))
	if err != nil {
		c.server.LoginFailed(v.r, Door, "", err)
	}
	return name, err
}

func (c *Console) welcomeForm(v *visit) error {
	name, err := c.invited(v)
	if err != nil {
		return err
	}
	return v.fragment("welcome-form", struct {
		Name, Token string
		Least       int
	}{name, v.field("token"), account.MinPassword})
}

func (c *Console) welcome(v *visit) error {
	name, err := c.invited(v)
	if err != nil {
		return err
	}
	password, err := v.twice("password")
	if err != nil {
		return err
	}
	action := engine.Action{Caller: engine.Caller{Door: Door, User: name}, Name: "password set", Args: v.from()}
	if name == "" {
		action.Caller.User, action.Name = v.field("name"), "set up"
	}
	err = c.server.Act(v.ctx, action, func() (string, error) {
		return "chose a password", c.Accounts.Redeem(v.ctx, v.field("token"), action.Caller.User, password)
	})
	if err != nil {
		return err
	}
	return v.goTo("/signin", "Your password is set. Sign in with it.")
}

// twice reads a new secret, which the form asks for again.
func (v *visit) twice(field string) (string, error) {
	secret := v.r.PostFormValue(field)
	if secret != v.r.PostFormValue("again") {
		return "", errors.New("the two entries differ; type both again")
	}
	return secret, nil
}
