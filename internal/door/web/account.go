package web

import (
	"cmp"
	"errors"
	"time"

	"github.com/auscult/auscult/internal/account"
	"github.com/auscult/auscult/internal/config"
	"github.com/auscult/auscult/internal/engine"
	"github.com/auscult/auscult/internal/status"
)

func (c *Console) accountRoutes() []route {
	return []route{
		{"GET /account", signedIn, c.accountPage},
		{"POST /account/password", signedIn, c.changePassword},
		{"POST /account/key", config.Approve, c.makeKey},
	}
}

// proofLife is how long the identity provider's word counts as fresh.
const proofLife = 5 * time.Minute

// proof is how a form asks the person to prove again who they are.
type proof struct {
	// Local people give their password. Others need a Fresh sign-in at the provider, which returns to Back.
	Local, Fresh bool
	Back         string
}

func (v *visit) proof(back string) proof {
	return proof{v.session.Local, v.console.Accounts.Now().Sub(v.session.Proved) < proofLife, back}
}

// prove checks what the template "proof" asked for.
func (v *visit) prove() error {
	if v.session.Local {
		return yourPassword(v.console.Accounts.Check(v.ctx, v.guess("password")))
	}
	if !v.proof("").Fresh {
		return status.Errorf(status.Denied, "the identity provider has not vouched for you in the last %.0f minutes; reload the page and confirm with it", proofLife.Minutes())
	}
	return nil
}

func yourPassword(err error) error {
	if errors.Is(err, account.ErrWrong) {
		return status.Errorf(status.Denied, "that is not your password")
	}
	return err
}

func (c *Console) accountPage(v *visit) error {
	key, err := c.Accounts.Key(v.ctx, v.caller.User)
	if err != nil {
		return err
	}
	return v.page("account", "Account", struct {
		account.Session
		Roles    []string
		Approver bool
		Key      *account.Key
		Proof    proof
		Least    int
	}{v.session, v.roles.Names(), v.roles.May(config.Approve), key, v.proof("/account"), account.MinPassword})
}

func (c *Console) changePassword(v *visit) error {
	next, err := v.twice("next")
	if !v.session.Local {
		err = errors.New("your password is the identity provider's; change it there")
	}
	if err != nil {
		return err
	}
	return v.act(engine.Action{Name: "password change"}, "/signin", func() (string, error) {
		return "Your password is changed, and all your sessions have ended.", yourPassword(c.Accounts.ChangePassword(v.ctx, v.guess("password"), next))
	})
}

func (c *Console) makeKey(v *visit) error {
	return v.act(engine.Action{Name: "approver init"}, "/account", func() (string, error) {
		passphrase, err := v.twice("passphrase")
		if err = cmp.Or(err, v.prove()); err != nil {
			return "", err
		}
		if passphrase == v.r.PostFormValue("password") {
			return "", errors.New("the passphrase is your password, so one leak would give both; choose another")
		}
		key, err := c.Accounts.NewKey(v.ctx, v.caller.User, passphrase)
		if err != nil {
			return "", err
		}
		return "Made the approver key " + key.Fingerprint(), nil
	})
}
