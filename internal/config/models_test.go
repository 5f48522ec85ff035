package config

import (
	"strings"
	"testing"
)

func TestModels(t *testing.T) {
	const hosted, local = "[models.a]\nprovider = 'openai'\nmodel = 'x'\n", "[models.a]\nprovider = 'openai-compatible'\nmodel = 'x'\n"
	for text, want := range map[string]string{
		hosted + "key_env = 'KEY'\n[reviewer]\nmodel = 'a'":     "",
		local + "url = 'http://127.0.0.1:11434/v1'":             "",
		local + "url = 'http://gpu.test/v1'\nplain_http = true": "",
		local + "url = 'http://gpu.test/v1'":                    ":4: models.a.url: the key and your hosts' text would cross the network in the clear",
		local + "url = 'https://gpu.test/v1?key=hush'":          "without a password or a query",
		local + "url = 'https://me:hush@gpu.test'":              "without a password or a query",
		local:                          ":1: models.a: needs a url",
		hosted:                         "needs key_env",
		hosted + "key_env = 'sk-hush'": "must be the name of a variable",
		hosted + "key = 'hush'":        ":4:",
		hosted + "key_env = 'KEY'\nkey_file = 'k'":            "not both",
		"[models.a]\nprovider = 'claude'":                     "needs a provider: openai, anthropic",
		"[models.a]\nprovider = 'gemini'":                     "needs model",
		"[reviewer]":                                          "reviewer: needs model",
		"reviewer.model = 'b'\n" + hosted + "key_env = 'KEY'": "reviewer: needs model",
		"chat.steps = -1":                                     "chat.steps: must be from 1 to 100",
		"chat.timeout = 'soon'":                               `chat.timeout: must be from "1s"`,
	} {
		_, err := Parse("/etc/auscult/config.toml", []byte(text))
		if (err == nil) != (want == "") || err != nil && (!strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hush")) {
			t.Errorf("%q: want %q, got %v", text, want, err)
		}
	}
	c, err := Parse("/etc/auscult/config.toml", []byte(hosted+"key_file = 'model.key'"))
	if err != nil || c.ModelKeyFiles()[0] != "/etc/auscult/model.key" || !strings.HasPrefix(c.Models["a"].Base(), "https://") {
		t.Error(c.Models, err)
	}
}
