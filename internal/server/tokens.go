package server

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/auscult/auscult/internal/engine"
	"github.com/auscult/auscult/internal/login"
	"github.com/auscult/auscult/internal/measure"
	"github.com/auscult/auscult/internal/tool"
)

// Tokens lists the local tokens.
func (s *Server) Tokens(ctx context.Context) ([]login.Token, error) { return s.tokens.List(ctx) }

// CreateToken makes a local token, on the record. Whether "by" may do so is for the door to check.
func (s *Server) CreateToken(ctx context.Context, by engine.Caller, name string, roles []string, life time.Duration) (secret string, err error) {
	args := []tool.Field{{Name: "name", Value: name}, {Name: "role", Value: strings.Join(roles, ",")}}
	err = s.Act(ctx, engine.Action{Caller: by, Name: "token create", Args: args}, func() (_ string, err error) {
		if len(roles) == 0 {
			return "", errors.New("a token needs a role; there are " + strings.Join(s.Config().RoleNames(), ", "))
		}
		for _, role := range roles {
			if err := s.Config().CheckRole(role); err != nil {
				return "", err
			}
		}
		var t login.Token
		secret, t, err = s.tokens.Create(ctx, name, roles, life)
		return fmt.Sprintf("made %s, until %s", t.ID, measure.Clock(t.Expires)), err
	})
	if err != nil {
		return "", err
	}
	return secret, nil
}

// RevokeToken ends the token with this id, or all with this name, on the record.
func (s *Server) RevokeToken(ctx context.Context, by engine.Caller, idOrName string) (summary string, err error) {
	args := []tool.Field{{Name: "which", Value: idOrName}}
	err = s.Act(ctx, engine.Action{Caller: by, Name: "token revoke", Args: args}, func() (string, error) {
		n, err := s.tokens.Revoke(ctx, idOrName)
		summary = "revoked " + measure.Count(int(n), "token", "tokens")
		return summary, err
	})
	return summary, err
}
