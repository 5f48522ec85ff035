package config

import (
	"cmp"
	"errors"
	"time"
)

// Authority signs the certificates with which a server logs in to hosts.
type Authority struct {
	// Key is its private key or, beside Agent, the public key that picks one of the agent's.
	Key string `toml:"ca_key"`
	// Agent is the socket of an SSH agent.
	Agent    string   `toml:"ca_agent"`
	Lifetime Duration `toml:"lifetime"`
}

// IsSet reports whether there is one.
func (a Authority) IsSet() bool { return a.Key != "" || a.Agent != "" }

// Life is how long a certificate lasts.
func (a Authority) Life() time.Duration { return cmp.Or(a.Lifetime, "5m").Value() }

func (c *Config) checkAuthority(at func(string, error)) {
	a := &c.Server.SSH
	for key, file := range map[string]*string{"server.ssh.ca_key": &a.Key, "server.ssh.ca_agent": &a.Agent} {
		if *file != "" {
			var err error
			*file, err = LocalPath(*file, c.File)
			at(key, err)
		}
	}
	if c.lines["server.ssh"] > 0 && !a.IsSet() {
		at("server.ssh", errors.New("needs ca_key or ca_agent"))
	}
	if a.Life() < time.Minute || a.Life() > time.Hour {
		at("server.ssh.lifetime", errors.New(`must be from "1m" to "1h"`))
	}
}
