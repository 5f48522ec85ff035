package tools

import (
	"testing"

	"github.com/auscult/auscult/internal/status"
)

func TestSystemInfo(t *testing.T) {
	reads(t, webHost(t).Ask("system_info"), status.OK, "Debian GNU/Linux 12 (bookworm), kernel 6.1.0-28-amd64", "uptime 1d",
		"1.50 0.75 0.25 (1, 5, 15 min) on 2 CPUs", "3 GiB of 4 GiB (75%) used, 1 GiB available, 512 MiB cache",
		"swap 256 MiB of 1 GiB (25%)", "pressure not kept by this kernel", "!container")
}

func TestSystemInfoSaysWhenTheHostIsAContainer(t *testing.T) {
	const noKernelThreads = "-- /proc/2/stat --\n"
	for signs, want := range map[string]string{
		noKernelThreads + "-- /.dockerenv --":        "container docker",
		noKernelThreads + "-- /run/.containerenv --": "container podman",
		noKernelThreads:                     "container unknown runtime",
		"-- /run/systemd/container --\nlxc": "container lxc",
		"-- /.dockerenv --":                 "!container", // a machine made from an image
	} {
		reads(t, webHost(t, signs).Ask("system_info"), status.OK, want)
	}
}

func TestSystemActivity(t *testing.T) {
	const counters = `
-- /proc/uptime --
5.00
-- /proc/uptime --
6.00
-- /proc/uptime --
8.00
-- /proc/vmstat --
pswpin 100
-- /proc/vmstat --
pswpin 612
oom_kill 3`
	reads(t, webHost(t, counters).Ask("system_info", "section", "activity"), status.OK, "over 2s", "swap in 1 MiB/s", "3 OOM kills")
}

func TestSystemHardware(t *testing.T) {
	const hardware = `
-- /proc/cpuinfo --
model name	: Xeon Gold
-- /sys/devices/system/cpu/cpu0/topology/physical_package_id --
0
-- /sys/devices/system/cpu/cpu1/topology/physical_package_id --
0
-- /sys/devices/system/cpu/cpu0/topology/thread_siblings_list --
0-1
-- /sys/devices/system/cpu/cpu1/topology/thread_siblings_list --
0-1
-- /sys/class/dmi/id/product_name --
PowerEdge R650
-- /sys/fs/selinux/enforce --
1
-- /sys/bus/pci/devices/0000:00:00.0/uevent --
PCI_CLASS=60000
PCI_SLOT_NAME=0000:00:00.0
-- /sys/bus/pci/devices/0000:3b:00.0/uevent --
DRIVER=ice
PCI_CLASS=20000
PCI_ID=8086:159B
PCI_SLOT_NAME=0000:3b:00.0
-- /sys/bus/usb/devices/1-1/idVendor --
413c
-- /sys/bus/usb/devices/1-1/idProduct --
2113
-- /proc/400/stat --
400 (chronyd) S 1 400 400 0 -1 0 0 0 0 0 0 0 0 0 20 0 1 0 600 1000 256
-- $ chronyc --
00000000,,0,0.000000000,0.000000000,0.000000000,0.000000000,0.000,0.000,0.000,1.000000000,1.000000000,0.0,Not synchronised
-- $ systemd-detect-virt --
none`
	reads(t, webHost(t, hardware).Ask("system_info", "section", "hardware"), status.Partial, "PowerEdge R650",
		"Xeon Gold: 1 socket, 1 core, 2 threads", "virtual none", "SELinux enforcing", "chronyd, not synchronised",
		"0000:3b:00.0 1 8086:159b ice 0200", "!0000:00:00.0", "413c:2113", "pciutils")
}
