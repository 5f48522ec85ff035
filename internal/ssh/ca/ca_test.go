package ca_test

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	openssh "golang.org/x/crypto/ssh"

	"github.com/auscult/auscult/internal/config"
	"github.com/auscult/auscult/internal/ssh"
	"github.com/auscult/auscult/internal/ssh/ca"
)

func run(t *testing.T, program string, args ...string) string {
	t.Helper()
	if _, err := exec.LookPath(program); err != nil {
		t.Skip(err)
	}
	out, err := exec.CommandContext(t.Context(), program, args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v: %s", program, err, out)
	}
	return string(out)
}

func newKey(t *testing.T, kind, passphrase string) string {
	file := filepath.Join(t.TempDir(), "ca")
	run(t, "ssh-keygen", "-q", "-t", kind, "-a", "1", "-N", passphrase, "-f", file)
	return file
}

func newAgent(t *testing.T, keys ...string) (socket string) {
	socket = filepath.Join(t.TempDir(), "s")
	cmd := exec.CommandContext(t.Context(), "ssh-agent", "-D", "-a", socket)
	out, err := cmd.StdoutPipe()
	if err != nil || cmd.Start() != nil {
		t.Skip("no ssh-agent")
	}
	t.Cleanup(func() { _ = cmd.Wait() })
	bufio.NewScanner(out).Scan() // it listens before it speaks
	for _, key := range keys {
		run(t, "env", "SSH_AUTH_SOCK="+socket, "ssh-add", key)
	}
	return socket
}

func TestCertificateSaysWhatWasClaimed(t *testing.T) {
	ed, rsa := newKey(t, "ed25519", ""), newKey(t, "rsa", "")
	for _, c := range []struct {
		authority config.Authority
		gate      bool
		signature string
	}{
		{config.Authority{Key: ed}, false, "ssh-ed25519"},
		{config.Authority{Key: rsa}, true, "rsa-sha2-"},
		{config.Authority{Agent: newAgent(t, ed), Lifetime: "2m"}, true, "ssh-ed25519"},
		{config.Authority{Agent: newAgent(t, ed, rsa), Key: rsa + ".pub"}, false, "rsa-sha2-"},
	} {
		start := time.Now()
		credential, err := ca.Sign(t.Context(), c.authority, ssh.Claim{Caller: "ann@example.com", Host: "web1", Account: "diag", Gate: c.gate})
		if err != nil {
			t.Fatal(err)
		}
		file := filepath.Join(t.TempDir(), "cert")
		if err := os.WriteFile(file, credential.Certificate, 0o600); err != nil {
			t.Fatal(err)
		}
		options := "(none)"
		if c.gate {
			options = "force-command " + ssh.CertifiedGate
		}
		shown := strings.Join(strings.Fields(run(t, "ssh-keygen", "-L", "-f", file)), " ")
		for _, want := range []string{"user certificate", "(using " + c.signature, `Key ID: "ann@example.com"`, "Principals: diag diag@web1 Critical Options: " + options + " Extensions: (none)"} {
			if !strings.Contains(shown, want) {
				t.Errorf("no %q in %s", want, shown)
			}
		}
		key, _, _, _, _ := openssh.ParseAuthorizedKey(credential.Certificate)
		if made := int64(key.(*openssh.Certificate).ValidBefore) - int64(c.authority.Life().Seconds()); made < start.Unix() || made > time.Now().Unix() {
			t.Errorf("it lasts too long, or not long enough: %s", shown)
		}
	}
}

func TestFaultyAuthoritySaysWhy(t *testing.T) {
	key, other, open := newKey(t, "ed25519", ""), newKey(t, "ed25519", ""), newKey(t, "ed25519", "")
	if err := os.Chmod(open, 0o644); err != nil {
		t.Fatal(err)
	}
	for want, authority := range map[string]config.Authority{
		"no such file":        {Key: key + "x"},
		"is no private key":   {Key: key + ".pub"},
		"has a passphrase":    {Key: newKey(t, "ed25519", "opensesame")},
		"open to other users": {Key: open},
		"start the agent":     {Agent: key + "x"},
		"does not hold":       {Agent: newAgent(t, other), Key: key + ".pub"},
		"holds 2 keys":        {Agent: newAgent(t, key, other)},
		"is no public key":    {Agent: newAgent(t, key), Key: key},
	} {
		if err := ca.Check(t.Context(), authority); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestCallerNamesAreDistinctWords(t *testing.T) {
	var got []string
	for _, name := range []string{"ann@example.com", "-x", "a b", "a%20b", "$(id)\n", "é"} {
		got = append(got, ssh.CallerName(name))
	}
	if want := []string{"ann@example.com", "%2Dx", "a%20b", "a%2520b", "%24%28id%29%0A", "%C3%A9"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
