package linux

import (
	"cmp"
	"slices"
	"strings"
)

// CPUInfo is what /proc/cpuinfo says of the first processor.
type CPUInfo struct {
	Model string
	// Hypervisor is x86's sign of a virtual machine.
	Hypervisor bool
}

// ParseCPUInfo reads /proc/cpuinfo, whose keys differ between architectures.
func ParseCPUInfo(data []byte) CPUInfo {
	values := map[string]string{}
	for line := range strings.Lines(string(data)) {
		if name, value, ok := strings.Cut(line, ":"); ok && values[strings.TrimSpace(name)] == "" {
			values[strings.TrimSpace(name)] = strings.TrimSpace(value)
		}
	}
	info := CPUInfo{Model: cmp.Or(values["model name"], values["cpu"], values["uarch"], values["vendor_id"])}
	if part := values["CPU part"]; info.Model == "" && part != "" {
		info.Model = "Arm, implementer " + values["CPU implementer"] + ", part " + part
	}
	info.Hypervisor = slices.Contains(strings.Fields(values["flags"]), "hypervisor")
	return info
}

// ParsePCINames reads lspci -vmm -D: the class and the name of each slot.
func ParsePCINames(data []byte) map[string][2]string {
	names := map[string][2]string{}
	for block := range strings.SplitSeq(string(data), "\n\n") {
		values := map[string]string{}
		for line := range strings.Lines(block) {
			name, value, _ := strings.Cut(strings.TrimSpace(line), ":\t")
			values[name] = value
		}
		if slot := values["Slot"]; slot != "" {
			names[slot] = [2]string{values["Class"], values["Vendor"] + " " + values["Device"]}
		}
	}
	return names
}

// ParseChronyTracking reads chronyc -c tracking, whose last field is the leap status.
func ParseChronyTracking(data []byte) (source string, synchronised, ok bool) {
	f := strings.Split(strings.TrimSpace(string(data)), ",")
	if len(f) < 14 {
		return "", false, false
	}
	return f[1], f[len(f)-1] != "Not synchronised", true
}
