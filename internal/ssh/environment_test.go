package ssh

import (
	"slices"
	"testing"
)

func TestAShellThatRefusesIsNotPassedOn(t *testing.T) {
	for shell, want := range map[string]bool{"/bin/zsh": true, "/usr/sbin/nologin": false, "/bin/false": false} {
		t.Setenv("SHELL", shell)
		if got := slices.Contains(Client{}.Environment(), "SHELL="+shell); got != want {
			t.Errorf("SHELL=%s is passed on: %t, want %t", shell, got, want)
		}
	}
}
