package server_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/auscult/auscult/internal/config"
	"github.com/auscult/auscult/internal/server"
)

func TestCertificatesAsPeopleSaveThem(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "tls.pem")
	certify(t, file)
	data, _ := os.ReadFile(file)
	clean := string(data)
	const begin = "-----BEGIN CERTIFICATE"
	_, leaf, _ := strings.Cut(clean, begin)
	leaf = begin + leaf
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(clean, "\n", "\r\n"))
	s, err := server.New(server.Options{ConfigFile: os.DevNull, StateDir: t.TempDir(), Flags: config.Server{TLSCert: file, TLSKey: file}})
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	for _, c := range [][2]string{
		{"\ufeff" + clean, "<nil>"}, {utf16, "<nil>"}, {strings.TrimSpace(clean), "<nil>"}, {clean + leaf, "<nil>"},
		{clean + strings.TrimSpace(leaf) + leaf, "only 1 of the 3"},
		{strings.ReplaceAll(clean, "PRIVATE KEY", "ENCRYPTED PRIVATE KEY"), "has a passphrase"},
		{strings.ReplaceAll(clean, "\n", " "), "must be in PEM form"},
	} {
		wantText(t, fmt.Sprint(errors.Join(os.WriteFile(file, []byte(c[0]), 0o600), s.Validate(s.Config()))), c[1])
	}
}
