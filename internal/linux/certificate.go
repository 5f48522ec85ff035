package linux

import (
	"crypto/x509"
	"encoding/pem"
	"time"
)

// Certificate is what every client of a server is told of one.
type Certificate struct {
	// Name is the common name or else the first DNS name.
	Name                string
	NotBefore, NotAfter time.Time
}

// ParseCertificates reads those of a PEM file, in order, or the one of a DER file. Keys are passed over.
func ParseCertificates(data []byte) (all []Certificate) {
	add := func(der []byte) {
		if c, err := x509.ParseCertificate(der); err == nil {
			name := c.Subject.CommonName
			if name == "" && len(c.DNSNames) > 0 {
				name = c.DNSNames[0]
			}
			all = append(all, Certificate{name, c.NotBefore, c.NotAfter})
		}
	}
	add(data)
	for block, rest := pem.Decode(data); block != nil; block, rest = pem.Decode(rest) {
		if block.Type == "CERTIFICATE" {
			add(block.Bytes)
		}
	}
	return all
}
