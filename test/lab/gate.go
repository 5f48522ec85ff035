package lab

import (
	"bytes"
	"fmt"
	"os"

	"github.com/auscult/auscult/internal/config"
)

// gate runs "auscult harden" if this way has no gate yet, and returns a configuration that uses the gate.
// What Configure set applies on both sides.
func (h *Host) gate(way Way) (file string, err error) {
	h.gating.Lock()
	defer h.gating.Unlock()
	key, file := h.Scratch+"/"+way.String()+".key", h.Scratch+"/"+way.String()+".toml"
	if _, err := os.Stat(key); err != nil {
		args := []string{"harden", h.Alias(Root), "--apply", "--caller", way.String(), "--key", key, "--config", key + ".toml", "--ssh-config", h.SSHConfig}
		if way.User == Root {
			args = append(args, "--root")
		}
		if said, err := h.Outside(args...).CombinedOutput(); err != nil {
			return "", fmt.Errorf("harden: %w\n%s", err, said)
		}
	}
	settings, err := os.ReadFile(h.Scratch + "/config/auscult/config.toml")
	if err != nil {
		return "", err
	}
	text := fmt.Appendf(bytes.Clone(settings), "\n[hosts.%s]\nmode = 'gate'\ngate_key = %q\n", h.Target(way), key)
	if old, _ := os.ReadFile(file); bytes.Equal(old, text) {
		return file, nil
	}
	if err := h.Put(config.GatePolicy, bytes.NewReader(settings), 0o644); err != nil {
		return "", err
	}
	return file, os.WriteFile(file, text, 0o600)
}
