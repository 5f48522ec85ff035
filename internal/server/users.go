package server

import (
	"context"
	"errors"
	"strings"

	"github.com/auscult/auscult/internal/account"
	"github.com/auscult/auscult/internal/engine"
	"github.com/auscult/auscult/internal/status"
	"github.com/auscult/auscult/internal/tool"
)

// These change the console's users, on the record. Whether "by" may do so is for the door to check.

// WelcomeLink is where a token's holder chooses a password. The token follows "#", so that it reaches no proxy's log.
func (s *Server) WelcomeLink(token string) string { return s.URL() + "/welcome#" + token }

func (s *Server) changeUser(ctx context.Context, by engine.Caller, verb, name string, roles []string, do func(*account.Book) error) error {
	args := []tool.Field{{Name: "name", Value: name}}
	if roles != nil {
		args = append(args, tool.Field{Name: "role", Value: strings.Join(roles, ",")})
	}
	return s.Act(ctx, engine.Action{Caller: by, Name: "user " + verb, Args: args}, func() (string, error) {
		for _, role := range roles {
			if err := s.Config().CheckRole(role); err != nil {
				return "", err
			}
		}
		return "done", do(account.In(s.db))
	})
}

// AddUser returns the link at which the new user chooses a password.
func (s *Server) AddUser(ctx context.Context, by engine.Caller, name string, roles []string) (link string, err error) {
	err = s.changeUser(ctx, by, "add", name, roles, func(b *account.Book) error {
		if len(roles) == 0 {
			return errors.New("a user needs a role; there are " + strings.Join(s.Config().RoleNames(), ", "))
		}
		token, err := b.Add(ctx, name, roles)
		link = s.WelcomeLink(token)
		return err
	})
	return link, err
}

// ResetUser takes away a password and its sessions, and returns the link at which the user chooses another.
func (s *Server) ResetUser(ctx context.Context, by engine.Caller, name string) (link string, err error) {
	err = s.changeUser(ctx, by, "reset", name, nil, func(b *account.Book) error {
		token, err := b.Reset(ctx, name)
		link = s.WelcomeLink(token)
		return err
	})
	return link, err
}

// SetUserRoles replaces the roles that a user was given by name.
func (s *Server) SetUserRoles(ctx context.Context, by engine.Caller, name string, roles []string) error {
	return s.changeUser(ctx, by, "roles", name, append([]string{}, roles...), func(b *account.Book) error { return b.SetRoles(ctx, name, roles) })
}

// RemoveUser also revokes the tokens of that name, which would still act as the person, and deletes the
// conversations, which the next holder of the name could read.
func (s *Server) RemoveUser(ctx context.Context, by engine.Caller, name string) error {
	return s.changeUser(ctx, by, "remove", name, nil, func(b *account.Book) error {
		if err := b.Remove(ctx, name); err != nil {
			return err
		}
		_, err := s.tokens.Revoke(ctx, name)
		if status.Of(err) == status.NotFound {
			err = nil
		}
		return errors.Join(err, s.chats.Forget(ctx, name))
	})
}
