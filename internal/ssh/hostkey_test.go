package ssh

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestKnownHostsThatSSHMisreadsAreNamed(t *testing.T) {
	dir := t.TempDir()
	file, c := filepath.Join(dir, "known hosts"), Client{Login: Login{Destination: "web1"}, ConfigFile: filepath.Join(dir, "config")}
	settings := `UserKnownHostsFile "` + filepath.Join(dir, "absent") + `" "` + file + "\"\nGlobalKnownHostsFile " + os.DevNull
	for text, misread := range map[string]bool{"\ufeffweb1": true, "\xff\xfew\x00": true, "\xfe\xff\x00w": true, "web1": false} {
		if err := errors.Join(os.WriteFile(file, []byte(text), 0o600), os.WriteFile(c.ConfigFile, []byte(settings), 0o600)); err != nil {
			t.Fatal(err)
		}
		err := c.Explain(t.Context(), "Host key verification failed.\r\n")
		if strings.Contains(err.Error(), file) != misread || errors.Is(err, ErrUnknownKey) == misread {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func TestFilesAreSplitOnEverySystem(t *testing.T) {
	for _, files := range [][]string{
		{"/home/ann lee/.ssh/known_hosts", "~/more", "/dev/null"},
		{`C:\Users\Ann Lee/.ssh/known_hosts`, `C:\Users\Ann Lee/.ssh/known_hosts2`},
	} {
		if got := splitFiles(strings.Join(files, " ")); !slices.Equal(got, files) {
			t.Errorf("got %q", got)
		}
	}
}
