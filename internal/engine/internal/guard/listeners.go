package guard

import (
	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
)

// Listeners implements host.Listening, under the rules for the file that it stands in for.
func (h *Host) Listeners() ([]linux.Socket, bool) {
	system, able := h.system.(host.Listening)
	if !able || h.rules().NotDenied("/proc/net/tcp") != nil {
		return nil, false
	}
	sockets, ok := system.Listeners()
	if ok {
		h.use("sock_diag")
	}
	return sockets, ok
}
