package guard

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/policy"
)

// prober is the closed table of probes: how much of a file each reads, and what it keeps of that.
// Never add one that passes on a file's own text.
func prober(kind host.ProbeKind) (most int64, parse func([]byte) host.Probed) {
	switch kind {
	case host.ProbePID:
		return 64, func(data []byte) host.Probed { return host.Probed{PID: linux.ParsePIDFile(data)} }
	case host.ProbeProgram:
		return 256, func(data []byte) host.Probed { return host.Probed{Program: linux.ParseProgram(data)} }
	case host.ProbePorts:
		return 128 << 10, func(data []byte) host.Probed { return host.Probed{Ports: linux.ParseConfiguredPorts(data)} }
	case host.ProbeCertificates:
		return 64 << 10, func(data []byte) host.Probed { return host.Probed{Certificates: linux.ParseCertificates(data)} }
	}
	return 0, nil
}

// Probe implements host.Host.
func (h *Host) Probe(ctx context.Context, p host.Probe) (host.Probed, error) {
	most, parse := prober(p.Kind)
	if parse == nil {
		return host.Probed{}, fmt.Errorf("probe %d is not in the table", p.Kind)
	}
	file, err := h.Resolve(ctx, p.Path)
	if err != nil {
		return host.Probed{}, err
	}
	if err := h.judged(mayProbe(p.Kind, file.Path)); err != nil {
		return host.Probed{}, err
	}
	if !file.Mode.IsRegular() {
		return host.Probed{}, fmt.Errorf("%s is a %s, %w", p.Path, host.Kind(file.Mode), host.ErrNotRegular)
	}
	if file.Size == 0 { // as are the kernel's files that block or drain when read, wherever they are mounted
		return host.Probed{}, nil
	}
	h.use(file.Path)
	raw, err := h.system.Open(ctx, file)
	if err != nil {
		return host.Probed{}, err
	}
	defer raw.Close()
	data := make([]byte, min(most, file.Size))
	n, err := raw.ReadAt(ctx, data, 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return host.Probed{}, late(err, p.Path)
	}
	return parse(data[:n]), nil
}

func mayProbe(kind host.ProbeKind, name string) error {
	if linux.Within(name, "/proc") || linux.Within(name, "/sys") {
		return policy.Refuse("probe", "%s is a kernel file, which no probe reads", name)
	}
	// Any other file that holds just a number may hold a PIN.
	base := strings.ToLower(path.Base(name))
	if kind == host.ProbePID && !strings.Contains(base, "pid") && !strings.Contains(base, "lock") && !strings.Contains(base, "lck") {
		return policy.Refuse("probe", "%s is not named as a pid or lock file", name)
	}
	return nil
}
