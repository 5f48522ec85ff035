// Package login turns a bearer token into an identity: a local token, a provider's JWT, or an opaque token
// that the provider vouches for. A token is never stored, logged, or sent to anyone but its own issuer.
package login

import (
	"context"
	"fmt"
	"strings"

	"github.com/auscult/auscult/internal/policy"
)

// Refused says that a token is no good. Any other error means that it could not be checked.
type Refused struct {
	// User is set if the token is known to have been theirs.
	User string
	Why  string
}

func (r *Refused) Error() string { return r.Why }

func refuse(format string, args ...any) error { return &Refused{Why: fmt.Sprintf(format, args...)} }

// Verify finds who holds a token. The provider is nil if there is none.
func Verify(ctx context.Context, token string, local *Tokens, provider *Provider) (policy.Identity, error) {
	if provider == nil || strings.HasPrefix(token, tokenPrefix) {
		return local.Verify(ctx, token)
	}
	return provider.Verify(ctx, token)
}
