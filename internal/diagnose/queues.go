package diagnose

import (
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strconv"

	"github.com/auscult/auscult/internal/linux"
)

func queueRules() []Rule {
	return []Rule{
		{"socket.close_wait", "A process keeps 20 or more connections that their peers have closed, and closes none of them in a second.", closeWaitLeaks},
		{"port.accept_queue", "A listener's queue is full, or the same connections wait in it for a second without being accepted.", acceptQueues},
	}
}

// lingering lists the TCP sockets that passed a test at both ends of a second. Queues on a busy server come and go.
func (f *Facts) lingering(test func(linux.Socket) bool) (found []linux.Socket) {
	for _, table := range []string{"/proc/net/tcp", "/proc/net/tcp6"} {
		changes, _ := f.Trend(table)
		for _, c := range changes {
			before := map[[2]netip.AddrPort]bool{}
			for _, s := range linux.ParseInetSockets("tcp", f.Self.Order, c.Before) {
				before[[2]netip.AddrPort{s.Local, s.Remote}] = test(s)
			}
			for _, s := range linux.ParseInetSockets("tcp", f.Self.Order, c.After) {
				if test(s) && before[[2]netip.AddrPort{s.Local, s.Remote}] {
					found = append(found, s)
				}
			}
		}
	}
	return found
}

func acceptQueues(f *Facts) (found []Finding) {
	for _, s := range f.listeners() {
		if s.Protocol != "tcp" || s.Received == 0 {
			continue
		}
		// Until it is accepted, a connection has no inode.
		stuck := len(f.lingering(func(c linux.Socket) bool {
			return c.Local.Port() == s.Local.Port() && c.Inode == 0 && (c.State == linux.Established || c.State == linux.CloseWait)
		}))
		stays := f.lingering(func(c linux.Socket) bool { return c.Inode == s.Inode && c.Received >= s.Received })
		backlogs, _ := f.Backlogs()
		backlog, known := backlogs[s.Inode]
		overflows := 0.0
		counters, _ := f.Trend("/proc/net/netstat")
		for _, c := range counters {
			overflows = c.Rate(func(data []byte) int64 { return linux.ParseNetSNMP(data)["TcpExtListenOverflows"] })
		}
		full := known && s.Received >= max(backlog, 1) || !known && overflows > 0
		if stuck == 0 && (!full || len(stays) == 0 && overflows == 0) {
			continue
		}
		n, port := f.aboutPort(s, Warning), int(s.Local.Port())
		n.Title = fmt.Sprintf("%s is not accepting connections on port %d: %d wait in its accept queue", f.listenerOf(s), port, s.Received)
		if full {
			n.Severity = Critical
			n.Title = fmt.Sprintf("the accept queue of port %d is %sfull: %s does not keep up", port, likely(!known), f.listenerOf(s))
		} else if stuck < 3 && len(f.attemptsOn(port)) == 0 && !slices.Contains(f.askedPorts(), port) {
			n.Severity = Info // a server that takes one client at a time
		}
		if known {
			n.note("queue", "%d connections wait on %s, against a backlog of %d", s.Received, s.Local, backlog)
		} else {
			n.note("queue", "%d connections wait on %s", s.Received, s.Local)
		}
		if overflows > 0 {
			n.note("dropped", "%.0f new connections a second, on all ports (ListenOverflows)", overflows)
		}
		if s.PID != 0 {
			n.command(f.process(s.PID)).callProcess(s.PID)
		}
		n.Remedy = "find what keeps it from accepting; a restart relieves it, and a larger backlog only absorbs bursts"
		found = append(found, f.withVictims(n, f.attemptsOn(port))...)
	}
	return found
}

func closeWaitLeaks(f *Facts) (found []Finding) {
	const fewest = 20 // a pool of idle connections keeps some
	abandoned := func(s linux.Socket) bool { return s.State == linux.CloseWait && s.Inode != 0 }
	sockets, _ := f.Sockets()
	if count(sockets, abandoned) < fewest {
		return nil
	}
	descriptors, _ := f.Descriptors()
	holders, open := map[int64]int{}, map[int]int{}
	for _, d := range descriptors {
		holders[d.Socket()] = d.PID
		open[d.PID]++
	}
	// Without root the holder is unknown, and the uid stands in for it.
	byHolder := map[int][]linux.Socket{}
	for _, s := range f.lingering(abandoned) {
		key := -1 - s.UID
		if s.PID = holders[s.Inode]; s.PID != 0 {
			key = s.PID
		}
		byHolder[key] = append(byHolder[key], s)
	}
	for _, key := range slices.Sorted(maps.Keys(byHolder)) {
		held := byHolder[key]
		if len(held) < fewest {
			continue
		}
		s := held[len(held)/2]
		port, where := int(s.Remote.Port()), "to "+s.Remote.String()
		if len(f.listenersOn(int(s.Local.Port()))) > 0 {
			port, where = int(s.Local.Port()), fmt.Sprint("on its port ", s.Local.Port())
		}
		n := &Finding{Severity: Warning, Culprit: strconv.Itoa(port)}
		if s.PID != 0 {
			p := f.process(s.PID)
			limits, _ := f.Limits(s.PID)
			if limit := limits[linux.OpenFiles].Soft; limit > 0 && 100*float64(open[s.PID]) >= f.Thresholds.DescriptorPercent*float64(limit) {
				n = f.outOfDescriptors(p, open[s.PID], limit)
				n.Effects = append(n.Effects, n.Title)
			} else {
				n.command(p).callProcess(p.PID)
				n.Culprit, n.because = owner(p), []subject{processSubject(p.PID)}
				n.concerns = append(n.concerns, unitSubject(owner(p)))
			}
		}
		n.Title = fmt.Sprintf("%s leaks connections: %d stay in CLOSE_WAIT", f.listenerOf(s), len(held))
		n.note("sockets", "connections %s were closed by the peer, and never by it", where)
		n.concerns = append(n.concerns, portSubject(port))
		n.Remedy = "the program must close a connection once its peer has; a restart frees them until then"
		found = append(found, *n.call("socket_list", "state", linux.CloseWait))
	}
	return found
}

func count[T any](things []T, test func(T) bool) (n int) {
	for _, thing := range things {
		if test(thing) {
			n++
		}
	}
	return n
}
