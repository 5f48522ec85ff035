package linux

import "strings"

// DiskStat is one line of /proc/diskstats: totals since boot.
type DiskStat struct {
	Name                      string
	Reads, Writes             int64
	ReadBytes, WrittenBytes   int64
	WaitMS, BusyMS, WeightyMS int64 // summed over requests; while any was in flight; weighted by their number
	InFlight                  int64
}

// SectorSize is the unit of /proc/diskstats and of sizes in /sys, whatever the device's own.
const SectorSize = 512

// ParseDiskstats reads /proc/diskstats.
func ParseDiskstats(data []byte) []DiskStat {
	var disks []DiskStat
	for line := range strings.Lines(string(data)) {
		var f [14]string
		if n, _ := splitInto(f[:], line); n == len(f) {
			disks = append(disks, DiskStat{
				Name: f[2], Reads: number(f[3]), Writes: number(f[7]),
				ReadBytes: number(f[5]) * SectorSize, WrittenBytes: number(f[9]) * SectorSize,
				WaitMS: number(f[6]) + number(f[10]), InFlight: number(f[11]), BusyMS: number(f[12]), WeightyMS: number(f[13]),
			})
		}
	}
	return disks
}
