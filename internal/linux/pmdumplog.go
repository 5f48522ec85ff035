package linux

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"
	"time"
)

// PCPKey is a metric of Performance Co-Pilot, and one of its instances if it has any.
type PCPKey struct{ Metric, Instance string }

// PCPValues are raw values, oldest first.
type PCPValues map[PCPKey][]Point

// ParsePCPValues reads "pmdumplog -x -Z UTC". Before PCP 6, a record's first metric shares the line of its time.
func ParsePCPValues(data []byte) PCPValues {
	values := PCPValues{}
	var at time.Time
	var metric string
	for line := range strings.Lines(string(data)) {
		var key PCPKey
		text := strings.TrimSpace(line)
		if !strings.HasPrefix(text, "inst [") {
			if text != "" && line[0] != ' ' {
				var f [5]string
				splitInto(f[:], text)
				at, _ = time.Parse("Mon Jan 2 15:04:05 2006", strings.Join(f[:], " "))
			}
			// A metric with several names lists them with "or".
			_, names, _ := strings.Cut(text, " (")
			names, _, _ = strings.Cut(names, "):")
			metric, _, _ = strings.Cut(names, " ")
		}
		// A lone instance shares the line of its metric.
		if _, instance, ok := strings.Cut(text, "inst ["); ok {
			_, instance, _ = strings.Cut(instance[:max(strings.LastIndex(instance, "] value "), 0)], " or ")
			if key.Instance = strings.Trim(instance, `"`); key.Instance == "???" { // it had gone before its name was asked
				continue
			}
		}
		i := strings.LastIndex(text, " value ")
		if key.Metric = metric; i < 0 || metric == "" || at.IsZero() {
			continue
		}
		if value, ok := finite(text[i+len(" value "):]); ok {
			values[key] = append(values[key], Point{at, value})
		}
	}
	return values
}

// Rates turns a counter into its growth a second. A counter that went back was reset, and gives no point.
func Rates(counter []Point, scale float64) (rates []Point) {
	const shortest = 500 * time.Millisecond // two groups can log one metric at almost the same moment
	if len(counter) == 0 {
		return nil
	}
	last := counter[0]
	for _, p := range counter[1:] {
		elapsed := p.Time.Sub(last.Time)
		if elapsed < shortest {
			continue
		}
		if p.Value >= last.Value {
			rates = append(rates, Point{p.Time, (p.Value - last.Value) / elapsed.Seconds() * scale})
		}
		last = p
	}
	return rates
}

// PCPHostMetrics are those that PCPValues.Metrics needs. pmlogger's stock configuration records them all,
// but for network.all in old versions.
const PCPHostMetrics = "kernel.all.load kernel.all.cpu.user kernel.all.cpu.nice kernel.all.cpu.sys kernel.all.cpu.intr " +
	"kernel.all.cpu.idle kernel.all.cpu.wait.total kernel.all.cpu.steal mem.physmem mem.util.available swap.used " +
	"disk.all.read_bytes disk.all.write_bytes network.all.in.bytes network.all.out.bytes"

// Metrics derives the usual series from one archive.
func (v PCPValues) Metrics() Metrics {
	const kib = 1024
	of := func(metric string) []Point { return v[PCPKey{Metric: metric}] }
	m := Metrics{
		LoadSeries: v[PCPKey{"kernel.all.load", "1 minute"}], SwapSeries: of("swap.used"),
		DiskReadSeries: Rates(of("disk.all.read_bytes"), kib), DiskWriteSeries: Rates(of("disk.all.write_bytes"), kib),
		NetInSeries: Rates(of("network.all.in.bytes"), 1), NetOutSeries: Rates(of("network.all.out.bytes"), 1),
	}
	if total := of("mem.physmem"); len(total) > 0 {
		for _, p := range of("mem.util.available") {
			size, _ := Nearest(total, p.Time, 1<<62)
			m.add(MemorySeries, p.Time, max(0, 100-100*p.Value/max(size.Value, 1)))
		}
	}
	parts := map[string][]Point{}
	for part := range strings.FieldsSeq("user nice sys intr wait.total steal") {
		parts[part] = Rates(of("kernel.all.cpu."+part), 1)
	}
	for _, idle := range Rates(of("kernel.all.cpu.idle"), 1) {
		part := func(name string) float64 {
			p, _ := Nearest(parts[name], idle.Time, time.Second)
			return p.Value
		}
		busy, wait, steal := part("user")+part("nice")+part("sys")+part("intr"), part("wait.total"), part("steal")
		if all := idle.Value + busy + wait + steal; all > 0 && len(parts["user"]) > 0 {
			m.add(CPUSeries, idle.Time, 100*busy/all)
			m.add(IOWaitSeries, idle.Time, 100*wait/all)
			m.add(StealSeries, idle.Time, 100*steal/all)
		}
	}
	return m
}

// PCPLinkMetrics stand in for network.all, which PCP 5.0 does not record.
const PCPLinkMetrics = "network.interface.in.bytes network.interface.out.bytes"

// Traffic sums the rates of the physical links in PCPLinkMetrics.
func (v PCPValues) Traffic() Metrics {
	m := Metrics{}
	for series, metric := range map[string]string{NetInSeries: "network.interface.in.bytes", NetOutSeries: "network.interface.out.bytes"} {
		sums := map[time.Time]float64{}
		for key, counter := range v {
			if key.Metric == metric && !virtualLink(key.Instance) {
				for _, p := range Rates(counter, 1) {
					sums[p.Time] += p.Value
				}
			}
		}
		for _, at := range slices.SortedFunc(maps.Keys(sums), time.Time.Compare) {
			m.add(series, at, sums[at])
		}
	}
	return m
}

// PCPProcessMetrics are those that PCPValues.ProgramsAt needs. The package pcp-zeroconf records them.
const PCPProcessMetrics = "proc.psinfo.utime proc.psinfo.stime proc.psinfo.rss proc.memory.rss proc.io.read_bytes proc.io.write_bytes"

// PastProgram is what the processes of one program used. A use is 0 if it was not recorded.
type PastProgram struct {
	Name string
	PIDs []int
	// CPU is a percentage of one core, Memory bytes, and Disk bytes a second.
	CPU, Memory, Disk float64
}

// ProgramsAt sums up each program's processes over the interval that holds a time, by name.
func (v PCPValues) ProgramsAt(at time.Time) []PastProgram {
	// Every process is sampled at once, so a metric has one interval.
	times := map[string][]Point{}
	for key, points := range v {
		if len(points) > len(times[key.Metric]) {
			times[key.Metric] = points
		}
	}
	programs := map[string]*PastProgram{}
	for key, points := range v {
		samples := times[key.Metric]
		if len(samples) == 0 || !strings.HasPrefix(key.Metric, "proc.") || key.Metric == "proc.memory.rss" && times["proc.psinfo.rss"] != nil {
			continue
		}
		end, _ := slices.BinarySearchFunc(samples, at.Add(-time.Second), func(p Point, t time.Time) int { return p.Time.Compare(t) })
		end = min(end, len(samples)-1)
		now, alive := Nearest(points, samples[end].Time, 0)
		// An instance is named "000123 /usr/sbin/nginx", at times with arguments.
		var f [2]string
		if splitInto(f[:], key.Instance); !alive || f[1] == "" {
			continue
		}
		name := strings.Trim(f[1], "():")
		if path.IsAbs(name) {
			name = path.Base(name)
		}
		p := cmp.Or(programs[name], &PastProgram{Name: name})
		programs[name], p.PIDs = p, append(p.PIDs, int(number(f[0])))
		var rate float64
		if end > 0 {
			before, _ := Nearest(points, samples[end-1].Time, 0) // one that had not yet started counts from 0
			rate = max(now.Value-before.Value, 0) / max(now.Time.Sub(samples[end-1].Time).Seconds(), 1e-3)
		}
		switch path.Ext(key.Metric) {
		case ".utime", ".stime":
			p.CPU += rate / 10 // milliseconds a second
		case ".rss":
			p.Memory += now.Value * 1024
		default:
			p.Disk += rate
		}
	}
	var all []PastProgram
	for _, name := range slices.Sorted(maps.Keys(programs)) {
		p := programs[name]
		slices.Sort(p.PIDs)
		p.PIDs = slices.Compact(p.PIDs)
		all = append(all, *p)
	}
	return all
}

// PCPMetric describes a metric that an archive holds.
type PCPMetric struct {
	Name, Units      string
	Counter, Numeric bool
}

// ParsePCPMetrics reads "pmdumplog -d", and sorts it by name.
func ParsePCPMetrics(data []byte) (metrics []PCPMetric) {
	for _, block := range strings.Split(string(data), "\nPMID: ")[1:] {
		after := func(label, ends string) string {
			_, rest, _ := strings.Cut(block, label)
			if end := strings.IndexAny(rest, ends); end >= 0 {
				rest = rest[:end]
			}
			return strings.TrimSpace(rest)
		}
		kind := after("Data Type: ", "\n")
		m := PCPMetric{
			Name: after("(", " )"), Units: after("Units: ", "\n"), Counter: after("Semantics: ", " \n") == "counter",
			Numeric: strings.Contains(kind, "-bit ") || strings.HasPrefix(kind, "float") || strings.HasPrefix(kind, "double"),
		}
		if m.Name != "" {
			metrics = append(metrics, m)
		}
	}
	slices.SortFunc(metrics, func(a, b PCPMetric) int { return strings.Compare(a.Name, b.Name) })
	return metrics
}
