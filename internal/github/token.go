package github

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"strings"
	"time"
)

// findToken looks where gh does, so that a token for github.com is never sent to another server.
func findToken(ctx context.Context, apiHost string) string {
	site, token := apiHost, cmp.Or(os.Getenv("GH_ENTERPRISE_TOKEN"), os.Getenv("GITHUB_ENTERPRISE_TOKEN"))
	if apiHost == "api.github.com" || strings.HasSuffix(apiHost, ".ghe.com") {
		site, token = strings.TrimPrefix(apiHost, "api."), cmp.Or(os.Getenv("GH_TOKEN"), os.Getenv("GITHUB_TOKEN"))
	}
	if token != "" {
		return strings.TrimSpace(token)
	}
	gh := exec.CommandContext(ctx, "gh", "auth", "token", "--hostname", site)
	gh.WaitDelay = time.Second
	out, err := gh.Output()
	if err != nil {
		return "" // public repositories need none
	}
	return strings.TrimSpace(string(out))
}
