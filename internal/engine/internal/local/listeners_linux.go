package local

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io/fs"
	"net/netip"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/auscult/auscult/internal/linux"
)

// Listeners implements host.Listening through sock_diag(7), which visits the listeners alone.
// Reading /proc/net/tcp walks the kernel's whole table of connections, even when it is empty.
func (s *system) Listeners() ([]linux.Socket, bool) {
	// Asking would load the module.
	if modules, err := read("/proc/modules"); !errors.Is(err, fs.ErrNotExist) && !bytes.Contains(append([]byte("\n"), modules.Data...), []byte("\ntcp_diag ")) {
		return nil, false
	}
	fd, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, unix.NETLINK_SOCK_DIAG)
	if err != nil {
		return nil, false
	}
	defer closeFD(fd)
	four, ok := dumpListeners(fd, unix.AF_INET)
	if !ok {
		return nil, false
	}
	six, ok := dumpListeners(fd, unix.AF_INET6)
	return append(four, six...), ok
}

func dumpListeners(fd int, family byte) (sockets []linux.Socket, ok bool) {
	const requestSize, replySize, tcpListen = 56, 72, 10 // inet_diag_req_v2, inet_diag_msg
	order := binary.NativeEndian
	request := make([]byte, unix.NLMSG_HDRLEN+requestSize)
	order.PutUint32(request, uint32(len(request)))
	order.PutUint16(request[4:], unix.SOCK_DIAG_BY_FAMILY)
	order.PutUint16(request[6:], unix.NLM_F_REQUEST|unix.NLM_F_DUMP)
	request[unix.NLMSG_HDRLEN], request[unix.NLMSG_HDRLEN+1] = family, unix.IPPROTO_TCP
	order.PutUint32(request[unix.NLMSG_HDRLEN+4:], 1<<tcpListen)
	if unix.Sendto(fd, request, 0, &unix.SockaddrNetlink{Family: unix.AF_NETLINK}) != nil {
		return nil, false
	}
	buf := make([]byte, 32<<10)
	for {
		n, err := unix.Read(fd, buf)
		if err != nil {
			return nil, false
		}
		messages, err := syscall.ParseNetlinkMessage(buf[:n])
		if err != nil || len(messages) == 0 {
			return nil, false
		}
		for _, m := range messages {
			if m.Header.Type == unix.NLMSG_DONE {
				return sockets, len(m.Data) >= 4 && order.Uint32(m.Data) == 0
			}
			if m.Header.Type != unix.SOCK_DIAG_BY_FAMILY || len(m.Data) < replySize {
				return nil, false
			}
			addr, nobody := netip.AddrFrom4([4]byte(m.Data[8:])), netip.IPv4Unspecified()
			if family == unix.AF_INET6 {
				addr, nobody = netip.AddrFrom16([16]byte(m.Data[8:])).Unmap(), netip.IPv6Unspecified()
			}
			sockets = append(sockets, linux.Socket{
				Protocol: "tcp", State: linux.Listen,
				Local: netip.AddrPortFrom(addr, binary.BigEndian.Uint16(m.Data[4:])), Remote: netip.AddrPortFrom(nobody, 0),
				Received: int64(order.Uint32(m.Data[56:])), UID: int(order.Uint32(m.Data[64:])), Inode: int64(order.Uint32(m.Data[68:])),
			})
		}
	}
}
