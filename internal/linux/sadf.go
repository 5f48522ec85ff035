package linux

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

// ParseSadf reads "sadf -d -U". Columns are found by their headings, which differ between versions.
func ParseSadf(data []byte) (m Metrics, boots []time.Time) {
	m = Metrics{}
	var headings []string
	for line := range strings.Lines(string(data)) {
		fields := strings.Split(strings.TrimSpace(line), ";")
		if strings.HasPrefix(line, "#") {
			headings = fields
			continue
		}
		if len(fields) < 4 || number(fields[2]) <= 0 {
			continue
		}
		at := time.Unix(number(fields[2]), 0)
		if strings.HasPrefix(fields[3], "LINUX-RESTART") {
			boots = append(boots, at)
		} else if len(fields) == len(headings) && number(fields[1]) > 0 {
			m.addSadf(at, headings, fields)
		}
	}
	return m, boots
}

func (m Metrics) addSadf(at time.Time, headings, fields []string) {
	column := func(heading string) float64 {
		if i := slices.Index(headings, heading); i >= 0 {
			if value, ok := finite(fields[i]); ok {
				return value
			}
		}
		return math.NaN()
	}
	add := func(name string, value float64) {
		points := m[name]
		switch last := len(points) - 1; {
		case math.IsNaN(value) || math.IsInf(value, 0):
		case headings[3] == "IFACE" && last >= 0 && points[last].Time.Equal(at):
			points[last].Value += value
		default:
			m.add(name, at, max(value, 0))
		}
	}
	const sector, kib = 512, 1024
	switch headings[3] {
	case "IFACE":
		if !virtualLink(fields[3]) {
			add(NetInSeries, column("rxkB/s")*kib)
			add(NetOutSeries, column("txkB/s")*kib)
		}
	case "CPU":
		add(CPUSeries, 100-column("%idle")-column("%iowait")-column("%steal"))
		add(IOWaitSeries, column("%iowait"))
		add(StealSeries, column("%steal"))
	default:
		add(LoadSeries, column("ldavg-1"))
		// Versions differ on whether "used" holds the cache, so it serves only to give the total.
		add(MemorySeries, 100-column("kbavail")*column("%memused")/column("kbmemused"))
		add(SwapSeries, column("kbswpused")*kib)
		add(DiskReadSeries, column("bread/s")*sector)
		add(DiskWriteSeries, column("bwrtn/s")*sector)
	}
}

// virtualLink reports whether a link's traffic stays on the host, or is also counted on a physical link.
func virtualLink(name string) bool {
	prefixes := strings.Fields("veth docker br virbr vnet tap tun wg bond team cni podman flannel cali cilium lxc vxlan")
	return name == "lo" || strings.Contains(name, ".") || slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(name, p) })
}

func finite(text string) (float64, bool) {
	value, err := strconv.ParseFloat(text, 64)
	return value, err == nil && math.Abs(value) < 1e30
}
