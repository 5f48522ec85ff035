package netprobe

import (
	"encoding/pem"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestTheProtocolIsTheSessionsAndNotTheCiphers(t *testing.T) {
	server := httptest.NewTLSServer(nil) // for its certificate
	defer server.Close()
	printed := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})) +
		"Verification: OK\n---\nNew, TLSv1.0, Cipher is ECDHE-RSA-AES256-SHA\nSSL-Session:\n    Protocol  : TLSv1.2\n"
	if s, _ := (Output{Stdout: printed}).Handshake(); !strings.HasPrefix(s.Detail, "TLSv1.2, ECDHE-RSA-AES256-SHA;") {
		t.Error(s.Detail)
	}
}
