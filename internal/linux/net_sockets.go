package linux

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"net/netip"
	"strconv"
	"strings"
)

// Socket is one line of /proc/net/tcp, tcp6, udp, udp6 or unix.
type Socket struct {
	Protocol      string // tcp, udp or unix
	State         string // as ss words it, in lower case: listen, established, close-wait
	Local, Remote netip.AddrPort
	Path          string // of a unix socket
	// Received is the bytes not yet read or, for a TCP listener, the connections not yet accepted.
	Received, Unsent int64
	UID              int
	Inode            int64 // 0 once no process holds it
	// PID is the process that holds it, once owners were looked up and if one was seen.
	PID int
}

// The states that rules and filters name. A UDP socket without a peer counts as listening.
const (
	Listen      = "listen"
	Established = "established"
	CloseWait   = "close-wait"
	TimeWait    = "time-wait"
)

// ParseInetSockets reads /proc/net/tcp or udp, or their IPv6 twins.
func ParseInetSockets(protocol string, order ByteOrder, data []byte) []Socket {
	states := [...]string{
		"unknown", Established, "syn-sent", "syn-recv", "fin-wait-1", "fin-wait-2", TimeWait, "closed",
		CloseWait, "last-ack", Listen, "closing", "syn-recv",
	}
	sockets := make([]Socket, 0, min(bytes.Count(data, []byte("\n")), len(data)/100))
	for line := range strings.Lines(string(data)) {
		var f [10]string
		if n, _ := splitInto(f[:], line); n < len(f) {
			continue
		}
		local, localOK := parseEndpoint(f[1], order)
		remote, remoteOK := parseEndpoint(f[2], order)
		if !localOK || !remoteOK {
			continue
		}
		unsent, received, _ := strings.Cut(f[4], ":")
		s := Socket{
			Protocol: protocol, State: states[0], Local: local, Remote: remote, Received: hexadecimal(received),
			Unsent: hexadecimal(unsent), UID: int(number(f[7])), Inode: number(f[9]),
		}
		if state := hexadecimal(f[3]); state < int64(len(states)) {
			s.State = states[state]
		}
		if protocol == "udp" && s.State != Established {
			s.State = Listen
		}
		sockets = append(sockets, s)
	}
	return sockets
}

// parseEndpoint reads ADDRESS:PORT, where the address is 32-bit words in the host's order.
func parseEndpoint(s string, order ByteOrder) (netip.AddrPort, bool) {
	words, portText, _ := strings.Cut(s, ":")
	port, err := strconv.ParseUint(portText, 16, 16)
	if err != nil || len(words) != 8 && len(words) != 32 {
		return netip.AddrPort{}, false
	}
	var raw [16]byte
	for i := 0; i < len(words); i += 8 {
		word, err := strconv.ParseUint(words[i:i+8], 16, 32)
		if err != nil {
			return netip.AddrPort{}, false
		}
		if order == LittleEndian {
			word = uint64(bits.ReverseBytes32(uint32(word)))
		}
		binary.BigEndian.PutUint32(raw[i/2:], uint32(word))
	}
	addr, _ := netip.AddrFromSlice(raw[:len(words)/2])
	return netip.AddrPortFrom(addr.Unmap(), uint16(port)), true
}

// ParseUnixSockets reads /proc/net/unix. A bound datagram socket counts as listening.
func ParseUnixSockets(data []byte) []Socket {
	const accepting, datagram = 0x10000, "0002"
	var sockets []Socket
	for line := range strings.Lines(string(data)) {
		var f [7]string
		n, path := splitInto(f[:], line)
		if n < len(f) || number(f[6]) == 0 {
			continue
		}
		s := Socket{Protocol: "unix", State: "closed", Path: path, Inode: number(f[6])}
		if hexadecimal(f[3])&accepting != 0 || f[4] == datagram && path != "" {
			s.State = Listen
		} else if f[5] == "03" {
			s.State = Established
		}
		sockets = append(sockets, s)
	}
	return sockets
}

func hexadecimal(s string) int64 {
	n, err := strconv.ParseUint(s, 16, 63)
	if err != nil {
		return 0
	}
	return int64(n)
}
