package install_test

import (
	"strings"
	"testing"

	"github.com/auscult/auscult/internal/install"
	"github.com/auscult/auscult/internal/server"
	"github.com/auscult/auscult/internal/server/servertest"
)

func TestProveOnATeamServer(t *testing.T) {
	r := servertest.Start(t, "[hosts.web1]", server.Options{})
	s := install.Server{URL: "http://" + r.Address + "/mcp", TokenEnv: "INSTALL_TEST_TOKEN"}
	t.Setenv(s.TokenEnv, r.Token("alice", "viewer")+"\r\n")
	if answer, err := s.Prove(t.Context(), "host_list", ""); err != nil || !strings.Contains(answer, "web1") {
		t.Errorf("got %q, %v", answer, err)
	}
	t.Setenv(s.TokenEnv, "wrong")
	if _, err := s.Prove(t.Context(), "host_list", ""); err == nil {
		t.Error("a wrong token was proven")
	}
}
