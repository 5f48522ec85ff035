package gate

import (
	"fmt"

	"github.com/auscult/auscult/internal/config"
)

// LoadPolicy reads the gate's policy, if only root could have written it or put it there.
func LoadPolicy(file string) (*config.Config, error) {
	resolved, err := config.RootOwned(file)
	if err != nil {
		return nil, fmt.Errorf("its policy: %w", err)
	}
	c, err := config.Load(resolved)
	if err == nil && len(c.Hosts) > 0 {
		return nil, c.Errorf("hosts", "a gate serves only its own machine")
	}
	return c, err
}
