package policy

import (
	"path"
	"slices"
	"strings"
)

// neverOpened names the kind of secret that a path holds, if no grant may open it.
func (p Paths) neverOpened(name string) string {
	base := original(strings.ToLower(path.Base(name)))
	named := func(patterns ...string) bool {
		return slices.ContainsFunc(patterns, func(pattern string) bool { return matches(pattern, base) || matches(pattern, path.Base(name)) })
	}
	below := func(patterns ...string) bool {
		return slices.ContainsFunc(patterns, func(pattern string) bool { return covers(pattern, name) })
	}
	switch {
	case named("environ", "mem", "kcore", "core", "vmcore", "swapfile", "swap.img") && !below("/sys", "/proc/sys"),
		below("/var/lib/systemd/coredump", "/var/crash"):
		return "a process's environment or memory"
	case below("/proc", "/sys") && !isKernelFile(name), named("kmsg", "trace_pipe*"), below("/dev") && !below("/dev/shm"):
		return "a kernel file outside the listed ones"
	case below(p.own...), below("/etc/auscult", "/var/lib/auscult*", "/**/.local/state/auscult", "/**/.config/auscult",
		"/dev/shm/auscult*", "/run/user/*/auscult*"):
		return "Auscult's own state"
	case named("*.pub", "authorized_keys", "known_hosts"):
		return ""
	case named("id_rsa*", "id_dsa*", "id_ecdsa*", "id_ed25519*", "ssh_host_*_key", "dropbear_*_host_key", "*.key", "*.ppk", "*.p12",
		"*.pfx", "*.jks", "*.keystore", "*.keytab", "*.kdbx", "key.pem", "*[-_.]key.pem", "privkey*.pem", "gate_key", "approver_key"),
		below(".ssh", ".gnupg", "/etc/ssl/private", "/etc/pki/*/private"):
		return "a private key"
	case named("shadow", "gshadow", "shadow.*", "gshadow.*", "opasswd", "*htpasswd", ".netrc", ".pgpass", ".my.cnf", "debian.cnf",
		"chap-secrets", "pap-secrets", "sasl_passwd*", ".*_history"), below("/var/log/sudo-io"):
		return "a file of passwords"
	case named(".env", ".env.*", "*.env", ".envrc", "credentials*", ".credentials*", "*[-_]credentials", "*[-_]credentials.json", ".npmrc",
		".pypirc", ".vault-token", ".s3cfg", ".boto", "rclone.conf", "*kubeconfig*", "*.tfstate", "*.tfstate.backup", "*.ovpn", "ipsec.secrets"),
		below("credentials", ".aws", ".azure", ".kube", ".docker", ".oci", "/**/.config/gcloud", "/**/.config/gh", "/etc/kubernetes/*.conf",
			"/etc/rancher/*/*.yaml", "/etc/wireguard", "/etc/openvpn", "/etc/NetworkManager/system-connections", "/etc/credstore*",
			"/run/secrets", "/run/credentials"):
		return "credentials"
	}
	return ""
}

// original undoes what editors, package managers and rotation add to a name: a copy is as secret as its file.
func original(base string) string {
	for {
		was := base
		for _, suffix := range []string{
			".gz", ".xz", ".zst", ".bz2", "~", ".bak", ".backup", ".old", ".orig", ".save", ".swp", ".dpkg-old", ".rpmsave", ".rpmnew",
		} {
			base = strings.TrimSuffix(base, suffix)
		}
		if number := strings.TrimRight(base, "0123456789"); strings.HasSuffix(number, ".") || strings.HasSuffix(number, "-") {
			base = number[:len(number)-1]
		}
		if base == was {
			return base
		}
	}
}

// isUnitFile reports whether a path is a systemd unit or a drop-in, and not another file kept beside them.
func isUnitFile(name string) bool {
	for _, root := range []string{"/etc", "/run", "/lib", "/usr/lib", "/usr/local/lib"} {
		if !strings.HasPrefix(name, root+"/systemd/") {
			continue
		}
		switch path.Ext(name) {
		case ".service", ".socket", ".timer", ".mount", ".automount", ".swap", ".target", ".path", ".slice", ".scope":
			return true
		case ".conf":
			unit, isDropIn := strings.CutSuffix(path.Dir(name), ".d")
			return isDropIn && path.Ext(unit) != ".conf" && (isUnitFile(unit) || isUnitFile(path.Dir(unit)+"/."+path.Base(unit)))
		}
	}
	return false
}

// isKernelFile is the explicit list of files in /proc and /sys whose text may be shown. Reading any of
// them changes nothing, and none holds a secret.
func isKernelFile(name string) bool {
	if rest, ok := strings.CutPrefix(name, "/proc/"); ok {
		if first, tail, _ := strings.Cut(rest, "/"); first == "self" || strings.Trim(first, "0123456789") == "" {
			if rest = tail; !strings.HasPrefix(rest, "net/") {
				return among(rest, "status stat statm limits cgroup io wchan sched schedstat mounts mountinfo smaps_rollup oom_score oom_score_adj")
			}
		}
		if setting, ok := strings.CutPrefix(rest, "sys/"); ok {
			return !strings.Contains(setting, "secret") && !strings.HasSuffix(setting, "_key") && !strings.HasSuffix(setting, "_refresh") &&
				!strings.HasPrefix(setting, "fs/binfmt_misc")
		}
		return among(rest, "buddyinfo cgroups cmdline cpuinfo diskstats filesystems interrupts loadavg locks mdstat meminfo modules mounts "+
			"partitions slabinfo softirqs stat swaps uptime version vmstat zoneinfo pressure/* net/arp net/dev net/if_inet6 net/ipv6_route "+
			"net/netstat net/route net/snmp net/snmp6 net/sockstat net/sockstat6 net/softnet_stat net/tcp net/tcp6 net/udp net/udp6 net/unix net/bonding/*")
	}
	if !strings.HasPrefix(name, "/sys/") {
		return false
	}
	// /sys/class and /sys/block are links into /sys/devices, so these are judged by their last components.
	dir, base := path.Split(name)
	switch {
	case covers("/sys/fs/cgroup", name), covers("/sys/kernel/mm/transparent_hugepage", name), covers("/sys/devices/system/cpu/vulnerabilities", name):
		return true
	case covers("/sys/**/net/*/*", name):
		return strings.HasSuffix(dir, "/statistics/") || among(base, "operstate carrier carrier_changes mtu speed duplex address")
	case covers("/sys/**/block/*/*", name), covers("/sys/**/nvme/*/*/*", name):
		return among(base, "size stat ro scheduler rotational nr_requests read_ahead_kb")
	}
	return covers("/sys/devices/system/cpu", name) && among(base, "online offline scaling_governor scaling_cur_freq")
}

func among(name, patterns string) bool {
	for pattern := range strings.FieldsSeq(patterns) {
		if matches(pattern, name) {
			return true
		}
	}
	return false
}
