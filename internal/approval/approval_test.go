package approval

import (
	"bytes"
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/pem"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/auscult/auscult/internal/status"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func seeded(seed byte) ed25519.PrivateKey {
	return ed25519.NewKeyFromSeed(bytes.Repeat([]byte{seed}, ed25519.SeedSize))
}

func listOf(key ssh.PublicKey) List { return List{"approvers", []Approver{{"alice", key}}} }

func subject() Subject { return Subject{Apply, "web1", Digest([]byte("restart nginx"))} }

func TestVerify(t *testing.T) {
	alice, stranger := must(ssh.NewSignerFromKey(seeded(1))), must(ssh.NewSignerFromKey(seeded(2)))
	now, want := time.Unix(1_800_000_000, 0), subject()
	good := want.Until(now.Add(time.Minute))
	by := func(key ssh.Signer, text string) Signed { return Signed{text, must(sign(key, text))} }
	about := func(s Subject) Signed { return by(alice, s.Until(good.Expires).Text()) }
	signed := by(alice, good.Text())
	if got, err := listOf(alice.PublicKey()).Verify(signed, want, now, time.Hour); err != nil || got != (Approval{good, "alice"}) {
		t.Fatalf("got %+v, %v", got, err)
	}
	for name, c := range map[string]struct {
		signed Signed
		want   error
	}{
		"altered":      {Signed{want.Until(good.Expires).Text(), signed.Signature}, ErrInvalid},
		"unsigned":     {Signed{Statement: good.Text()}, ErrInvalid},
		"trailing":     {by(alice, good.Text()+"host \"db1\"\n"), ErrInvalid},
		"too long":     {by(alice, want.Until(now.Add(2*time.Hour)).Text()), ErrInvalid},
		"stranger":     {by(stranger, good.Text()), ErrUnlisted},
		"expired":      {by(alice, want.Until(now).Text()), ErrExpired},
		"other host":   {about(Subject{Apply, "web1\nhost db1", want.Request}), ErrMismatch},
		"other act":    {about(Subject{Undo, "web1", want.Request}), ErrMismatch},
		"other change": {about(Subject{Apply, "web1", Digest(nil)}), ErrMismatch},
	} {
		if _, err := listOf(alice.PublicKey()).Verify(c.signed, want, now, time.Hour); !errors.Is(err, c.want) || status.Of(err) != status.Denied {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestAgreesWithOpenSSH(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	const passphrase = "horse battery staple"
	person := Person{Ask: func(string) (string, error) { return passphrase, nil }}
	setup := Setup{Name: "alice", Key: filepath.Join(dir, "key"), List: filepath.Join(dir, "approvers")}
	must(setup.Run(t.Context(), person))
	keygen := func(stdin string, args ...string) (string, error) {
		cmd := exec.CommandContext(t.Context(), "ssh-keygen", args...)
		cmd.Dir, cmd.Stdin = dir, strings.NewReader(stdin)
		out, err := cmd.Output()
		return string(out), err
	}
	statement := subject().Until(time.Now().Add(time.Hour))
	signed := must(must(Open(setup.Key, person)).Sign(t.Context(), statement))
	must(0, os.WriteFile(filepath.Join(dir, "sig"), []byte(signed.Signature), 0o600))
	verify := strings.Fields("-Y verify -f approvers -I alice -n auscult -s sig")
	if _, err := keygen(signed.Statement, verify...); err != nil {
		t.Error("ssh-keygen refuses ours:", err)
	}
	if _, err := keygen(signed.Statement+"x", verify...); err == nil {
		t.Error("ssh-keygen accepts an altered one")
	}
	if _, err := Unlock(must(os.ReadFile(setup.Key)), "wrong"); !errors.Is(err, errPassphrase) {
		t.Error("a wrong passphrase:", err)
	}

	must(keygen("", "-p", "-P", passphrase, "-N", "", "-f", "key"))
	for namespace, want := range map[string]error{Namespace: nil, "git": ErrInvalid} {
		theirs := Signed{statement.Text(), must(keygen(statement.Text(), "-Y", "sign", "-n", namespace, "-f", "key"))}
		if _, err := must(readList(setup.List)).Verify(theirs, subject(), time.Now(), 2*time.Hour); !errors.Is(err, want) {
			t.Errorf("signed by ssh-keygen for %s: %v", namespace, err)
		}
	}
	if _, err := setup.Run(t.Context(), person); err == nil || !strings.Contains(err.Error(), "no passphrase") {
		t.Error("a key without a passphrase:", err)
	}
	if _, err := (hardware{setup.Key, io.Discard}).Sign(t.Context(), statement); err == nil || !strings.Contains(err.Error(), "not the hardware key") {
		t.Error("a plain key that poses as hardware:", err)
	}
}

func TestSetupNeedsAPassphrase(t *testing.T) {
	t.Parallel()
	for _, answers := range [][]string{{""}, {"short"}, {"long enough, this one", "but not the same"}} {
		dir := t.TempDir()
		_, err := Setup{Name: "alice", Key: dir + "/key", List: dir + "/list"}.Run(t.Context(), Person{Ask: func(string) (answer string, _ error) {
			answer, answers = answers[0], answers[1:]
			return answer, nil
		}})
		if left := must(os.ReadDir(dir)); err == nil || len(left) > 0 {
			t.Errorf("%v, and %v is left", err, left)
		}
	}
}

// token stands in for a FIDO device, as PROTOCOL.u2f describes one.
type token struct{ flags byte }

func (token) PublicKey() ssh.PublicKey {
	return must(ssh.ParsePublicKey(ssh.Marshal(struct{ Type, Key, Application string }{ssh.KeyAlgoSKED25519, string(seeded(3)[32:]), "ssh:"})))
}

func (k token) Sign(_ io.Reader, data []byte) (*ssh.Signature, error) {
	application, message, rest := sha256.Sum256([]byte("ssh:")), sha256.Sum256(data), []byte{k.flags, 0, 0, 0, 7}
	return &ssh.Signature{Format: ssh.KeyAlgoSKED25519, Blob: ed25519.Sign(seeded(3), bytes.Join([][]byte{application[:], rest, message[:]}, nil)), Rest: rest}, nil
}

func TestHardwareKeyNeedsATouch(t *testing.T) {
	for flags, want := range map[byte]error{0: ErrInvalid, 1: nil, 4: ErrInvalid, 5: nil} {
		signed := must(unlocked{token{flags}}.Sign(t.Context(), subject().Until(time.Now().Add(time.Hour))))
		if _, err := listOf(token{}.PublicKey()).Verify(signed, subject(), time.Now(), 2*time.Hour); !errors.Is(err, want) {
			t.Errorf("flags %d: %v", flags, err)
		}
	}
}

func TestParseList(t *testing.T) {
	key := strings.TrimSpace(string(ssh.MarshalAuthorizedKey(must(ssh.NewPublicKey(seeded(1).Public())))))
	l, err := ParseList("f", []byte("\ufeff# on call\r\n\r\nalice@example.com\t"+key+" laptop\r\n"))
	if err != nil || l.Text() != `alice@example.com namespaces="auscult" `+key+"\n" {
		t.Errorf("%q, %v", l.Text(), err)
	}
	for text, want := range map[string]string{
		key:                            "f:1: expected a name",
		"* " + key:                     "cannot name",
		"a cert-authority " + key:      "not supported",
		"a no-touch-required " + key:   "not supported",
		"a " + key + "\nb " + key:      "f:2: this key is already that of a",
		`a namespaces="git" ` + key:    "not supported",
		`a valid-before="2020" ` + key: "not supported",
	} {
		if _, err := ParseList("f", []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", text, err)
		}
	}
}

// FuzzVerify shows that no other statement passes, whatever is done to the signature.
func FuzzVerify(f *testing.F) {
	key, now := must(ssh.NewSignerFromKey(seeded(1))), time.Unix(1_800_000_000, 0)
	text := Statement{subject(), now.Add(time.Minute), "n"}.Text()
	block, _ := pem.Decode([]byte(must(sign(key, text))))
	f.Add(text, block.Bytes)
	f.Fuzz(func(t *testing.T, statement string, blob []byte) {
		if s, ok := parseStatement(statement); ok && s.Text() != statement {
			t.Error("a statement has two texts")
		}
		signed := Signed{statement, string(pem.EncodeToMemory(&pem.Block{Type: armour, Bytes: blob}))}
		if _, err := listOf(key.PublicKey()).Verify(signed, subject(), now, time.Hour); err == nil && statement != text {
			t.Error("accepted", statement)
		}
	})
}
