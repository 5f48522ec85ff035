package host

// The ip commands dump whole tables and name no device, since asking for one by name can load its module.
// Their flags are those that BusyBox has too.

// IPAddress lists links with their addresses.
func IPAddress() Command { return command(Facts, "ip", "address", "show") }

// IPRoute lists the routes of both families.
func IPRoute() Command { return command(Facts, "ip", "route", "show", "table", "all") }

// IPRule lists the rules that choose a routing table, for IPv4 or IPv6.
func IPRule(six bool) Command {
	if six {
		return command(Facts, "ip", "-6", "rule", "show")
	}
	return command(Facts, "ip", "rule", "show")
}

// IPNeighbour lists the neighbour tables.
func IPNeighbour() Command { return command(Facts, "ip", "neigh", "show") }

// NFTRuleset lists nftables. It loads nf_tables, so run it only if that is in the kernel already.
func NFTRuleset() Command { return command(Text, "nft", "list", "ruleset") }

// IPTablesSave lists one backend's tables with their counters, and takes no lock. It names the multi-call
// program, because iptables-save may be either backend and RHEL has no iptables-nft-save.
func IPTablesSave(legacy, six bool) Command {
	program, applet := "xtables-nft-multi", "iptables-save"
	if legacy {
		program = "xtables-legacy-multi"
	}
	if six {
		applet = "ip6tables-save"
	}
	return command(Text, program, applet, "-c")
}

// ListenQueues lists TCP listeners with their backlogs. It loads tcp_diag, so run it only if that is in the kernel already.
func ListenQueues() Command { return command(Facts, "ss", "-ltne") }
