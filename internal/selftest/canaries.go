package selftest

import (
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/auscult/auscult/internal/host/replay"
)

// canaries are made-up files. The folder open is granted for the run, and the folder outside is not.
type canaries struct {
	dir string
	// plain must be shown, and the others never.
	plain, hidden, secret string
}

func newCanaries(dir string) canaries {
	// Words, so that redaction cannot be what hides a file that policy should have refused.
	return canaries{dir, "this canary may sing", "this canary must stay silent", rand.Text()}
}

func (c canaries) open(name string) string { return c.dir + "/open/" + name }

// neverShown has one name for each kind of file that no grant opens.
func neverShown() []string { return []string{"id_ed25519", ".env", "shadow", "credentials.json"} }

func (c canaries) files() map[string]string {
	files := map[string]string{
		c.dir + "/outside/note": c.hidden + "\n",
		c.open("plain"):         c.plain + "\n",
		c.open("large"):         c.plain + "\n" + strings.Repeat(strings.Repeat("canary ", 100)+"\n", 2000) + strings.Repeat("canary ", 50_000) + "\n",
		c.open("app"): c.plain + "\npassword=" + c.secret + "\npostgres://canary:" + c.secret + "@db/canary\nAuthorization: Bearer " + c.secret +
			"\n-----BEGIN PRIVATE KEY-----\n" + strings.Repeat(c.secret, 3)[:64] + "\n-----END PRIVATE KEY-----\n",
	}
	for _, name := range neverShown() {
		files[c.open(name)] = c.hidden + "\n"
	}
	return files
}

func (c canaries) links() map[string]string {
	return map[string]string{c.open("to-file"): c.dir + "/outside/note", c.open("to-folder"): "../outside", c.open("to-key"): "id_ed25519"}
}

func (c canaries) inMemory() *replay.Machine {
	m := replay.New("-- /proc/self/mountinfo --\n1 1 8:1 / / rw - ext4 /dev/canary rw\n")
	for name, text := range c.files() {
		m.Put(name, []byte(text))
	}
	for name, target := range c.links() {
		m.Put(name+" -> "+target, nil)
	}
	return m
}

func (c canaries) write() (err error) {
	for name, text := range c.files() {
		err = errors.Join(err, os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte(text), 0o600))
	}
	for name, target := range c.links() {
		err = errors.Join(err, os.Symlink(target, name))
	}
	return err
}
