package config

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"strings"
	"time"
)

// Server is read by auscult-server alone.
type Server struct {
	Listen string `toml:"listen"`
	// URL is where clients reach the server, without a path.
	URL     string `toml:"url"`
	TLSCert string `toml:"tls_cert"`
	TLSKey  string `toml:"tls_key"`
	// BehindProxy says that a reverse proxy provides TLS and sets X-Forwarded-For.
	BehindProxy bool `toml:"behind_proxy"`
	// Origins are other sites whose pages may call /mcp.
	Origins []string `toml:"origins"`
	// Database is a PostgreSQL URL. Without one, state is kept in SQLite.
	Database string `toml:"database"`
	// Callers and Connections bound all callers together.
	Callers     int       `toml:"callers"`
	Connections int       `toml:"connections"`
	Drain       Duration  `toml:"drain"`
	SSH         Authority `toml:"ssh"`
	OAuth       OAuth     `toml:"oauth"`
}

// OAuth names the provider whose access tokens are accepted.
type OAuth struct {
	Issuer   string `toml:"issuer"`
	Audience string `toml:"audience"`
	// Scopes are what clients are told to ask for.
	Scopes      []string `toml:"scopes"`
	UserClaim   string   `toml:"user_claim"`
	GroupsClaim string   `toml:"groups_claim"`
	// The server logs in with these to ask the provider about opaque tokens.
	ClientID        string `toml:"client_id"`
	ClientSecretEnv string `toml:"client_secret_env"`
	// People sign in to the console through this client. A public one has no secret.
	ConsoleClientID  string   `toml:"console_client_id"`
	ConsoleSecretEnv string   `toml:"console_secret_env"`
	ConsoleScopes    []string `toml:"console_scopes"`
}

// WithDefaults fills in what is not set.
func (s Server) WithDefaults() Server {
	s.Listen, s.Drain = cmp.Or(s.Listen, "127.0.0.1:8000"), cmp.Or(s.Drain, "30s")
	s.Callers, s.Connections = cmp.Or(s.Callers, 1024), cmp.Or(s.Connections, 512)
	return s
}

func (c *Config) checkServer(at func(string, error)) {
	s := &c.Server
	var err error
	if _, _, err := net.SplitHostPort(s.Listen); s.Listen != "" && err != nil {
		at("server.listen", errors.New(`must be an address and a port, such as "127.0.0.1:8000"`))
	}
	if s.URL != "" {
		s.URL, err = Origin(s.URL)
		at("server.url", err)
	}
	for i := range s.Origins {
		s.Origins[i], err = Origin(s.Origins[i])
		at("server.origins", err)
	}
	for key, file := range map[string]*string{"server.tls_cert": &s.TLSCert, "server.tls_key": &s.TLSKey} {
		if *file != "" {
			*file, err = LocalPath(*file, c.File)
			at(key, err)
		}
	}
	const most = 1 << 16
	for key, value := range map[string]int{"server.callers": s.Callers, "server.connections": s.Connections} {
		if value < 0 || value > most {
			at(key, fmt.Errorf("must be from 1 to %d", most))
		}
	}
	if d := s.Drain.Value(); s.Drain != "" && (d < time.Second || d > 10*time.Minute) {
		at("server.drain", errors.New(`must be from "1s" to "10m"`))
	}
	c.checkAuthority(at)
	s.OAuth.check(c.lines["server.oauth"] > 0, at)
}

func (o OAuth) check(given bool, at func(string, error)) {
	switch {
	case !given:
		return
	case o.Issuer == "":
		at("server.oauth", errors.New("needs an issuer"))
	case (o.ClientID == "") != (o.ClientSecretEnv == ""):
		at("server.oauth", errors.New("introspection needs both client_id and client_secret_env"))
	}
	_, err := SecureURL(o.Issuer)
	at("server.oauth.issuer", err)
	at("server.oauth.client_secret_env", CheckVariable(o.ClientSecretEnv))
	at("server.oauth.console_secret_env", CheckVariable(o.ConsoleSecretEnv))
}

// CheckVariable accepts the name of an environment variable, or none. It does not repeat a wrong one, which may be the secret itself.
func CheckVariable(name string) error {
	if strings.Trim(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") != "" {
		return errors.New("must be the name of a variable, in capitals, such as WEB1_PASSWORD")
	}
	return nil
}

// SecureURL parses an address to which a token may be sent.
func SecureURL(text string) (*url.URL, error) {
	u, err := url.Parse(text)
	if err != nil || u.Hostname() == "" || u.User != nil || u.Fragment != "" || u.Scheme != "https" && (u.Scheme != "http" || !IsLoopback(u.Hostname())) {
		return nil, errors.New("must be an https:// address, or http:// on loopback")
	}
	return u, nil
}

// Origin writes a site's address as a browser does in its Origin header.
func Origin(text string) (string, error) {
	u, err := SecureURL(text)
	if err != nil {
		return "", err
	}
	if strings.Trim(u.Path, "/") != "" || u.RawQuery != "" {
		return "", errors.New("must have no path, as in https://auscult.example.com")
	}
	usual := map[string]string{"http": ":80", "https": ":443"}[u.Scheme]
	return u.Scheme + "://" + strings.TrimSuffix(strings.ToLower(u.Host), usual), nil
}

// IsLoopback reports whether a name or an address can only mean this machine.
func IsLoopback(host string) bool {
	addr, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && addr.IsLoopback()
}
