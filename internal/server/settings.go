package server

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"reflect"

	"github.com/auscult/auscult/internal/config"
	"github.com/auscult/auscult/internal/engine"
	"github.com/auscult/auscult/internal/login"
)

// settings is one version of the configuration, joined with the flags.
type settings struct {
	config.Server
	config *config.Config
	// These are set once the server listens, if they are configured.
	certificate *tls.Certificate
	provider    *login.Provider
	// port is where it listens, if it does.
	port string
}

func (s *Server) settle(c *config.Config) *settings {
	v, f := c.Server, s.options.Flags
	v.Listen, v.URL, v.Database = cmp.Or(f.Listen, v.Listen), cmp.Or(f.URL, v.URL), cmp.Or(f.Database, v.Database)
	v.TLSCert, v.TLSKey, v.BehindProxy = cmp.Or(f.TLSCert, v.TLSCert), cmp.Or(f.TLSKey, v.TLSKey), f.BehindProxy || v.BehindProxy
	return &settings{Server: v.WithDefaults(), config: c}
}

// url is where clients reach the server.
func (v *settings) url() string {
	if v.URL != "" {
		return v.URL
	}
	scheme := "http://"
	host, port, _ := net.SplitHostPort(v.Listen) // prepare has checked it
	if v.certificate != nil {
		if scheme = "https://"; v.certificate.Leaf.VerifyHostname(host) != nil && len(v.certificate.Leaf.DNSNames) > 0 {
			host = v.certificate.Leaf.DNSNames[0]
		}
	}
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "localhost"
	}
	return scheme + net.JoinHostPort(host, cmp.Or(v.port, port))
}

// prepare checks what only serving needs, and reads the files and variables that it names.
func (v *settings) prepare(was *settings) (err error) {
	host, _, err := net.SplitHostPort(v.Listen)
	switch {
	case err != nil:
		return fmt.Errorf("cannot listen on %q; give an address and a port, such as 127.0.0.1:8000", v.Listen)
	case (v.TLSCert == "") != (v.TLSKey == ""):
		return errors.New("TLS needs both a certificate and its key; give --tls-cert and --tls-key")
	case v.TLSCert == "" && !v.BehindProxy && !config.IsLoopback(host):
		return fmt.Errorf("%s is not loopback, so tokens would cross the network in the clear; give --tls-cert and --tls-key, or --behind-proxy if a proxy provides TLS", v.Listen)
	case v.TLSCert != "":
		if v.certificate, err = loadCertificate(v.TLSCert, v.TLSKey); err != nil {
			return fmt.Errorf("the TLS certificate: %w", err)
		}
	}
	if v.OAuth.Issuer == "" {
		return nil
	}
	if v.BehindProxy && v.URL == "" {
		return errors.New("behind a proxy, OAuth needs the address that clients use; give --url")
	}
	v.OAuth.Audience = cmp.Or(v.OAuth.Audience, v.url()+mcpPath)
	if v.provider = was.provider; v.provider == nil || !reflect.DeepEqual(v.OAuth, was.OAuth) {
		v.provider, err = login.NewProvider(v.OAuth)
	}
	return err
}

// Config is the configuration in force. It is never changed, only replaced.
func (s *Server) Config() *config.Config { return s.settings.Load().config }

// ConfigFile is the file that Reload reads, which need not exist yet.
func (s *Server) ConfigFile() string {
	located, _ := config.Locate(s.options.ConfigFile)
	return cmp.Or(s.Config().File, located)
}

// URL is where clients reach the server, without a final slash.
func (s *Server) URL() string { return s.settings.Load().url() }

// Provider is the identity provider, or nil. It is another one after a change of its settings.
func (s *Server) Provider() *login.Provider { return s.settings.Load().provider }

// Validate refuses a configuration that the server could not take up.
func (s *Server) Validate(c *config.Config) error {
	_, err := s.validate(c)
	return err
}

func (s *Server) validate(c *config.Config) (*settings, error) {
	was, next := s.settings.Load(), s.settle(c)
	if next.Listen != was.Listen || next.Database != was.Database || (next.TLSCert == "") != (was.TLSCert == "") {
		return nil, errors.New("[server] listen and database, and whether TLS is on, change only with a restart")
	}
	next.port = was.port
	if err := next.prepare(was); err != nil {
		return nil, err
	}
	o := s.engineOptions(nil)
	o.Config = c
	trial, err := engine.New(o)
	if err != nil {
		return nil, err
	}
	return next, trial.Close()
}

// Reload reads the configuration and the TLS certificate again. If either is wrong, all stays as it was.
func (s *Server) Reload(ctx context.Context, by engine.Caller) error {
	s.reloading.Lock()
	defer s.reloading.Unlock()
	var next *settings
	c, err := config.Load(cmp.Or(s.Config().File, s.options.ConfigFile))
	if err == nil {
		next, err = s.validate(c)
	}
	// Access must be revocable while the audit log is down. No call runs until the change has been recorded.
	if err == nil {
		s.settings.Store(next)
		s.connections.Limit(next.Connections)
		s.options.Log.Info("reloaded", "file", c.File, "sha256", c.Digest)
	} else {
		s.options.Log.Error("the earlier configuration stays in force", "error", err)
	}
	s.metrics.reloaded(err)
	_ = s.Act(ctx, engine.Action{Caller: by, Name: "reload"}, func() (string, error) { return "reloaded", err }) // the log has said all
	return err
}
