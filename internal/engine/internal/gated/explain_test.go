package gated

import (
	"testing"

	"github.com/auscult/auscult/internal/engine/internal/link"
)

func TestARefusedKeyIsNotSaidToHaveAShell(t *testing.T) {
	for stderr, shell := range map[string]bool{
		"auscult-gate@192.0.2.7: Permission denied (publickey).\r\n": false,
		"bash: line 1: auscult-gate: command not found\n":            true,
		"zsh:1: command not found: auscult-gate\n":                   true,
	} {
		if err := New(link.Dialer{}).explain(stderr); (err != nil) != shell {
			t.Errorf("%q: %v", stderr, err)
		}
	}
}
