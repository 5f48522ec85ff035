package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"
)

// Provider is the API through which a model is reached.
type Provider string

// The providers.
const (
	OpenAI     Provider = "openai"
	Anthropic  Provider = "anthropic"
	Gemini     Provider = "gemini"
	Compatible Provider = "openai-compatible"
)

// Providers lists them all.
func Providers() []Provider { return []Provider{OpenAI, Anthropic, Gemini, Compatible} }

// Model is a language model, for the chat and the reviewer of auscult-server.
type Model struct {
	Provider Provider `toml:"provider"`
	// ID is the provider's name for it.
	ID      string `toml:"model"`
	URL     string `toml:"url"`
	KeyEnv  string `toml:"key_env"`
	KeyFile string `toml:"key_file"`
	// PlainHTTP allows an http:// address that is not loopback.
	PlainHTTP   bool `toml:"plain_http"`
	ReplyTokens int  `toml:"reply_tokens"`
}

// Base is the address of the API, without a final slash.
func (m Model) Base() string {
	return strings.TrimSuffix(cmp.Or(m.URL, map[Provider]string{
		OpenAI:    "https://api.openai.com/v1",
		Anthropic: "https://api.anthropic.com/v1",
		Gemini:    "https://generativelanguage.googleapis.com/v1beta",
	}[m.Provider]), "/")
}

// LongestReply is in tokens, the model's reasoning included.
func (m Model) LongestReply() int { return cmp.Or(m.ReplyTokens, 8192) }

// Chat caps each turn, and says how long a conversation outlives its last one.
type Chat struct {
	Steps   int      `toml:"steps"`
	Tokens  int      `toml:"tokens"`
	Timeout Duration `toml:"timeout"`
	MaxDays int      `toml:"max_days"`
}

// WithDefaults fills in what is not set.
func (c Chat) WithDefaults() Chat {
	return Chat{Steps: cmp.Or(c.Steps, 12), Tokens: cmp.Or(c.Tokens, 300_000), Timeout: cmp.Or(c.Timeout, "5m"), MaxDays: cmp.Or(c.MaxDays, 30)}
}

// Reviewer is off unless it names one of the models.
type Reviewer struct {
	Model   string   `toml:"model"`
	Timeout Duration `toml:"timeout"`
	// Rules are the site's own, in plain words.
	Rules string `toml:"rules"`
}

// Patience is how long one review may take.
func (r Reviewer) Patience() time.Duration { return cmp.Or(r.Timeout, "45s").Value() }

// ModelNames are sorted.
func (c *Config) ModelNames() []string { return slices.Sorted(maps.Keys(c.Models)) }

// ModelKeyFiles are among Auscult's own files, which no grant opens.
func (c *Config) ModelKeyFiles() (files []string) {
	for _, m := range c.Models {
		files = append(files, m.KeyFile)
	}
	return files
}

func (c *Config) checkModels(at func(string, error)) {
	between := func(key string, value, least, most int) {
		if value < least || value > most {
			at(key, fmt.Errorf("must be from %d to %d", least, most))
		}
	}
	for _, name := range c.ModelNames() {
		m, key := c.Models[name], "models."+name
		switch {
		case name == "" || len(name) > 64 || strings.Trim(strings.ToLower(name), "abcdefghijklmnopqrstuvwxyz0123456789_.-") != "":
			at(key, errors.New("a name has up to 64 letters, digits, dots, dashes and underscores"))
		case !slices.Contains(Providers(), m.Provider):
			at(key, errors.New("needs a provider: openai, anthropic, gemini or openai-compatible"))
		case m.ID == "":
			at(key, errors.New("needs model, the provider's name for it"))
		case m.Base() == "":
			at(key, errors.New(`needs a url, such as "http://127.0.0.1:11434/v1"`))
		case m.KeyEnv != "" && m.KeyFile != "":
			at(key, errors.New("takes key_env or key_file, not both"))
		case m.KeyEnv == "" && m.KeyFile == "" && m.Provider != Compatible:
			at(key, errors.New("needs key_env, the name of a variable that holds the key, or key_file"))
		}
		at(key+".url", m.checkURL())
		at(key+".key_env", CheckVariable(m.KeyEnv))
		between(key+".reply_tokens", m.LongestReply(), 256, 128_000)
		if m.KeyFile != "" {
			var err error
			m.KeyFile, err = LocalPath(m.KeyFile, c.File)
			at(key+".key_file", err)
		}
		c.Models[name] = m
	}
	chat := c.Chat.WithDefaults()
	between("chat.steps", chat.Steps, 1, 100)
	between("chat.tokens", chat.Tokens, 1000, 10_000_000)
	between("chat.max_days", chat.MaxDays, 1, 365)
	for key, d := range map[string]time.Duration{"chat.timeout": chat.Timeout.Value(), "reviewer.timeout": c.Reviewer.Patience()} {
		if d < time.Second || d > 30*time.Minute {
			at(key, errors.New(`must be from "1s" to "30m"`))
		}
	}
	if _, known := c.Models[c.Reviewer.Model]; !known && (c.Reviewer != Reviewer{} || c.lines["reviewer"] > 0) {
		at("reviewer", errors.New("needs model, the NAME of a [models.NAME] table"))
	}
}

func (m Model) checkURL() error {
	u, err := url.Parse(m.Base())
	switch {
	case err != nil || u.Hostname() == "" || u.User != nil || strings.ContainsAny(m.URL, "?#") || u.Scheme != "https" && u.Scheme != "http":
		return errors.New(`must be an address without a password or a query, such as "http://127.0.0.1:11434/v1"`)
	case u.Scheme == "http" && !IsLoopback(u.Hostname()) && !m.PlainHTTP:
		return errors.New("the key and your hosts' text would cross the network in the clear; use https, or set plain_http = true")
	}
	return nil
}
