package harden

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

// PowerShell saves the output of ssh-keygen -y as UTF-16.
func TestPublicKeysAsPeopleSaveThem(t *testing.T) {
	const key = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEB"
	const line = key + " ann's laptop\r\n"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(line)
	file := filepath.Join(t.TempDir(), "key")
	for _, text := range []string{line, "\ufeff" + line, utf16, "# the gate\n\n" + key} {
		if err := os.WriteFile(file+".pub", []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if got, err := PublicKey(t.Context(), file); got != key {
			t.Errorf("%q gives %q, %v", text, got, err)
		}
		if got, err := Authorities(file + ".pub"); !slices.Equal(got, []string{key}) {
			t.Errorf("%q gives the authorities %q, %v", text, got, err)
		}
	}
	for _, text := range []string{key[:72] + "\n" + key[72:], key[:72], `from="192.0.2.1" ` + key, ""} {
		if err := os.WriteFile(file+".pub", []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if got, err := PublicKey(t.Context(), file); err == nil {
			t.Errorf("%q gives %q", text, got)
		}
	}
}
