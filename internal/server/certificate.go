package server

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"fmt"

	"github.com/auscult/auscult/internal/config"
)

// loadCertificate reads a chain and its key, which may share a file.
func loadCertificate(chainFile, keyFile string) (*tls.Certificate, error) {
	chain, err := config.ReadText(chainFile)
	key, keyErr := config.ReadText(keyFile)
	if err = cmp.Or(err, keyErr); err != nil {
		return nil, err
	}
	if bytes.Contains(key, []byte("ENCRYPTED PRIVATE KEY")) || bytes.Contains(key, []byte("Proc-Type: 4,ENCRYPTED")) {
		return nil, fmt.Errorf("%s has a passphrase; write a copy without one with openssl pkey", keyFile)
	}
	certificate, err := tls.X509KeyPair(chain, key)
	if err != nil {
		return nil, fmt.Errorf("%w; %s and %s must be in PEM form, with each BEGIN and END at the start of a line of its own", err, chainFile, keyFile)
	}
	// The library skips a damaged block, and only some clients would miss it.
	if begun := bytes.Count(chain, []byte("BEGIN CERTIFICATE-")); begun != len(certificate.Certificate) {
		return nil, fmt.Errorf("only %d of the %d certificates in %s can be read; each BEGIN and END must be at the start of a line of its own", len(certificate.Certificate), begun, chainFile)
	}
	return &certificate, nil
}
