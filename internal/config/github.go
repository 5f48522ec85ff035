package config

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"strings"

	"github.com/auscult/auscult/internal/tool"
)

// GitHub is what github_info may read.
type GitHub struct {
	Repositories []string `toml:"repositories"`
	API          string   `toml:"api"`
}

// Base is the address of the API, without a final slash.
func (g GitHub) Base() string {
	return strings.TrimSuffix(cmp.Or(g.API, "https://api.github.com"), "/")
}

func (g GitHub) check(at func(string, error)) {
	for _, name := range g.Repositories {
		if err := new(tool.Repository).UnmarshalText([]byte(name)); err != nil {
			at("github.repositories", fmt.Errorf("%q %w", name, err))
		}
	}
	api, err := url.Parse(g.Base())
	if err != nil || api.Host == "" || api.User != nil || strings.ContainsAny(g.API, "?#") {
		at("github.api", errors.New("must be an address such as https://github.example.com/api/v3"))
		return
	}
	if ip, _ := netip.ParseAddr(api.Hostname()); api.Scheme != "https" && (api.Scheme != "http" || !ip.IsLoopback()) {
		at("github.api", errors.New("must use https, or the token would cross the network in the clear"))
	}
}
