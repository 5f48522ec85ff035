package collect

import (
	"context"
	"fmt"
	"maps"
	"path"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/status"
)

// Links lists the network links of our own namespace, with their addresses and counters, and the bonds among them.
func Links(ctx context.Context, h host.Host) ([]linux.Link, []linux.Bond, error) {
	const dev, bonding = "/proc/net/dev", "/proc/net/bonding/*"
	var out []byte
	var files []host.File
	err := Together(
		func() (err error) { out, err = ip(ctx, h, host.IPAddress()); return err },
		func() (err error) { files, err = h.Read(ctx, dev, bonding); return err },
	)
	if err != nil {
		return nil, nil, err
	}
	h.Missed("counters of links", files[0].Err)
	links, traffic := linux.ParseIPAddress(out), linux.ParseNetDev(files[0].Data)
	for i := range links {
		links[i].Traffic = traffic[links[i].Name]
	}
	var bonds []linux.Bond
	for _, f := range files[1:] {
		if f.Err == nil {
			bonds = append(bonds, linux.ParseBond(path.Base(f.Path), f.Data))
		} else if unseen(f.Err) {
			h.Missed("bonds", f.Err)
		}
	}
	return links, bonds, nil
}

// DescribeLinks adds the speed and carrier changes of links, in one more round trip.
func DescribeLinks(ctx context.Context, h host.Host, links []linux.Link) error {
	file := func(l linux.Link, name string) string { return "/sys/class/net/" + l.Name + "/" + name }
	var paths []string
	for _, l := range links {
		if p := file(l, "speed"); p == path.Clean(p) && !host.IsGlob(p) {
			paths = append(paths, p, file(l, "carrier_changes"))
		}
	}
	files, err := Read(ctx, h, paths...)
	for i, l := range links {
		speed, _ := linux.ParseNumber(files[file(l, "speed")].Data)
		links[i].Megabits = max(speed, 0)
		links[i].CarrierChanges, _ = linux.ParseNumber(files[file(l, "carrier_changes")].Data)
	}
	return err
}

// Routes lists the routes of every table and both families.
func Routes(ctx context.Context, h host.Host) ([]linux.Route, error) {
	out, err := ip(ctx, h, host.IPRoute())
	return linux.ParseIPRoute(out), err
}

// RouteRules lists the rules, beyond the standard ones, that choose a routing table.
func RouteRules(ctx context.Context, h host.Host) ([]string, error) {
	var four, six []byte
	err := Together(
		func() (err error) { four, err = ip(ctx, h, host.IPRule(false)); return err },
		func() error { six, _ = ip(ctx, h, host.IPRule(true)); return nil }, // fails where IPv6 is switched off
	)
	rules := linux.ParseIPRule(four)
	for _, rule := range linux.ParseIPRule(six) {
		rules = append(rules, rule+" (IPv6)")
	}
	return rules, err
}

// Neighbours lists the ARP and IPv6 neighbour tables.
func Neighbours(ctx context.Context, h host.Host) ([]linux.Neighbour, error) {
	out, err := ip(ctx, h, host.IPNeighbour())
	return linux.ParseIPNeighbour(out), err
}

func ip(ctx context.Context, h host.Host, cmd host.Command) ([]byte, error) {
	return runFrom(ctx, h, cmd, "iproute2 (iproute on RHEL)")
}

// runFrom runs a program and, if the host lacks it, names the package that has it.
func runFrom(ctx context.Context, h host.Host, cmd host.Command, pkg string) ([]byte, error) {
	out, err := h.Run(ctx, cmd)
	if err != nil && err.Error() == cmd.Missing().Error() {
		err = fmt.Errorf("%w; install %s", err, pkg)
	}
	return out, err
}

// NetCounters reads the counters of the network stack.
func NetCounters(ctx context.Context, h host.Host) (linux.NetCounters, error) {
	const snmp, snmp6, netstat, softnet = "/proc/net/snmp", "/proc/net/snmp6", "/proc/net/netstat", "/proc/net/softnet_stat"
	const tracked, trackable = "/proc/sys/net/netfilter/nf_conntrack_count", "/proc/sys/net/netfilter/nf_conntrack_max"
	const tracking = "/proc/net/stat/nf_conntrack"
	var c linux.NetCounters
	files, err := Read(ctx, h, snmp, snmp6, netstat, softnet, tracked, trackable, tracking)
	if err != nil {
		return c, err
	}
	c.Counters, err = Parse(files, snmp, func(data []byte) (linux.Counters, bool) { return linux.ParseNetSNMP(data), len(data) > 0 })
	maps.Copy(c.Counters, linux.ParseNetSNMP(files[netstat].Data))
	maps.Copy(c.Counters, linux.ParseCounters(files[snmp6].Data))
	c.Counters["SoftnetDropped"] = linux.ParseSoftnetDrops(files[softnet].Data)
	if most, ok := linux.ParseNumber(files[trackable].Data); ok {
		stat := linux.ParseNetStat(files[tracking].Data)
		c.Conntrack = &linux.Conntrack{Max: most, Dropped: stat["drop"], Evicted: stat["early_drop"]}
		c.Conntrack.Count, _ = linux.ParseNumber(files[tracked].Data)
	}
	for _, name := range []string{snmp6, netstat, softnet, tracked, trackable, tracking} {
		if unseen(files[name].Err) {
			h.Missed(name, files[name].Err)
		}
	}
	return c, err
}

// Resolver reads how names are resolved. It sends no query, and does not ask systemd-resolved, which D-Bus would start.
func Resolver(ctx context.Context, h host.Host) (linux.Resolver, error) {
	const conf, upstream, nsswitch, hosts = "/etc/resolv.conf", "/run/systemd/resolve/resolv.conf", "/etc/nsswitch.conf", "/etc/hosts"
	var files Files
	var links []host.Link
	err := Together(
		func() (err error) { files, err = Read(ctx, h, conf, upstream, nsswitch, hosts); return err },
		func() (err error) { links, err = h.Links(ctx, conf); return err },
	)
	if err != nil {
		return linux.Resolver{}, err
	}
	if unseen(files[conf].Err) {
		return linux.Resolver{}, fmt.Errorf("%s: %w", conf, files[conf].Err)
	}
	for _, name := range []string{upstream, nsswitch, hosts} {
		if unseen(files[name].Err) {
			h.Missed(name, files[name].Err)
		}
	}
	r := linux.Resolver{
		ResolvConf: linux.ParseResolvConf(files[conf].Data), Absent: status.Of(files[conf].Err) == status.NotFound,
		Upstream: linux.ParseResolvConf(files[upstream].Data).Servers,
		Order:    linux.ParseNSSwitch(files[nsswitch].Data, "hosts"), Hosts: linux.ParseHosts(files[hosts].Data),
	}
	if len(links) == 1 {
		r.Target = links[0].Target
	}
	return r, nil
}
