package host

// PCINames names the PCI devices from the host's own list of ids.
func PCINames() Command { return command(Facts, "lspci", "-vmm", "-D") }

// Hypervisor names the virtual machine's kind, and fails if there is none.
func Hypervisor() Command { return command(Facts, "systemd-detect-virt", "--vm") }

// ChronyTracking asks chronyd over loopback: by its socket, root's chronyc would first create a file.
// timedatectl would serve every daemon, but starts systemd-timedated.
func ChronyTracking() Command {
	return command(Facts, "chronyc", "-n", "-c", "-h", "127.0.0.1", "tracking")
}

// MapperStatus asks the kernel for the state of LVM's and other mapped devices. lvs would scan the disks,
// and without --noflush a thin pool commits its metadata.
func MapperStatus() Command { return command(Facts, "dmsetup", "status", "--noflush") }
