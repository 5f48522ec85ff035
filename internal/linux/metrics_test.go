package linux

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

const sadfSample = `web;-1;1000;LINUX-RESTART	(2 CPU)
# hostname;interval;timestamp;CPU;%user;%nice;%system;%iowait;%steal;%idle
web;600;1600;-1;50.00;0.00;10.00;5.00;1.00;34.00
# hostname;interval;timestamp;tps;rtps;wtps;bread/s;bwrtn/s
web;600;1600;13.00;1.00;10.00;8.00;64.00
# hostname;interval;timestamp;kbmemfree;kbavail;kbmemused;%memused;kbbuffers
web;600;1600;100;750;900;90.00;5
# hostname;interval;timestamp;runq-sz;plist-sz;ldavg-1;ldavg-5;ldavg-15;blocked
web;600;1600;9;355;9.12;7.59;4.51;0
web;600;2200;9;355
# hostname;interval;timestamp;IFACE;rxpck/s;txpck/s;rxkB/s;txkB/s
web;600;1600;lo;1;1;99.00;99.00
web;600;1600;eth0;1;1;1.00;2.00
web;600;1600;eth1;1;1;1.00;0.00
web;600;1600;bond0;1;1;2.00;2.00
`

func valuesOf(m Metrics) string {
	values := map[string][]float64{}
	for name, points := range m {
		for _, p := range points {
			values[name] = append(values[name], math.Round(p.Value*100)/100)
		}
	}
	return fmt.Sprint(values)
}

func TestSadf(t *testing.T) {
	m, boots := ParseSadf([]byte(sadfSample))
	const want = "map[cpu:[60] disk_read:[4096] disk_write:[32768] iowait:[5] load:[9.12] memory:[25] net_in:[2048] net_out:[2048] steal:[1]]"
	if got := valuesOf(m); got != want || len(boots) != 1 || m[LoadSeries][0].Time.Unix() != 1600 {
		t.Errorf("got %s and %v", got, boots)
	}
}

// The first record is laid out as before PCP 6.
const pcpSample = `Note: timezone set to "TZ=UTC"

Sat Jan  2 13:45:00.000 2027  60.2.0 (kernel.all.load):
                inst [1 or "1 minute"] value 3.5
                inst [5 or "5 minute"] value 6.9
              60.0.23 (kernel.all.cpu.idle): value 1000
              60.0.20 (kernel.all.cpu.user): value 1000
              60.0.41 (disk.all.read_bytes): value 500
              60.1.0 (mem.physmem): value 1000
              3.8.13 (proc.psinfo.utime):
                inst [7 or "000007 /usr/bin/python3 a] value 9"] value 1000
                inst [8 or "000008 (kworker/0:1)"] value 70

Sat Jan  2 13:45:10.000000000 2027 6 metrics
    60.0.23 (kernel.all.cpu.idle): value 6000
    60.0.20 (kernel.all.cpu.user): value 16000
    60.0.41 (disk.all.read_bytes): value 20
    60.1.58 (mem.util.available): value 400
    60.1.7 (swap.used): No values returned!
    3.8.13 (proc.psinfo.utime):
        inst [7 or "000007 /usr/bin/python3 a] value 9"] value 6000
        inst [8 or "000008 (kworker/0:1)"] value 170
        inst [9 or "000009 python3"] value 2000
        inst [549 or ???] value 1916
`

func TestPCPValues(t *testing.T) {
	values := ParsePCPValues([]byte(pcpSample))
	// The disk's counter was reset, so it has no rate.
	if got := valuesOf(values.Metrics()); got != "map[cpu:[75] iowait:[0] load:[3.5] memory:[60] steal:[0]]" {
		t.Errorf("got %s", got)
	}
	if got := fmt.Sprint(values.ProgramsAt(time.Date(2027, 1, 2, 13, 45, 10, 0, time.UTC))); got != "[{kworker/0:1 [8] 1 0 0} {python3 [7 9] 70 0 0}]" {
		t.Errorf("got %s", got)
	}
}

const pcpDescriptions = `
Descriptions for Metrics in the Log ...
PMID: 60.90.0 (network.all.in.bytes)
    Data Type: 64-bit unsigned int  InDom: PM_INDOM_NULL 0xffffffff
    Semantics: counter  Units: byte
PMID: 60.15.0 (hinv.map.scsi)
    Data Type: string  InDom: 60.11 0xf00000b
    Semantics: discrete  Units: none
`

func TestPCPMetrics(t *testing.T) {
	want := []PCPMetric{{"hinv.map.scsi", "none", false, false}, {"network.all.in.bytes", "byte", true, true}}
	if got := ParsePCPMetrics([]byte(pcpDescriptions)); !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func minutely(values ...float64) (points []Point) {
	for i, value := range values {
		points = append(points, Point{time.Unix(int64(60*i), 0), value})
	}
	return points
}

func TestPeaks(t *testing.T) {
	for want, points := range map[string][]Point{
		"":                             minutely(2, 2, 2),
		"9 at 3 in 2-4;":               minutely(1, 4, 6, 9, 8, 4, 1, 1, 1, 1.2, 1, 1, 1),
		"9 at 1 in 1-1;5 at 4 in 4-5;": minutely(1, 9, 1, 1, 5, 4, 1, 2, 1, 1, 1),
	} {
		got := ""
		for _, p := range Peaks(points, 3) {
			got += fmt.Sprintf("%g at %d in %d-%d;", p.Value, p.Time.Unix()/60, p.From.Unix()/60, p.To.Unix()/60)
		}
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestReducingKeepsThePeakAndTheGaps(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 200 {
		values := make([]float64, 1+random.IntN(500))
		for i := range values {
			values[i] = random.ExpFloat64()
		}
		step := 1 + random.IntN(30)
		reduced := Reduce(minutely(values...), time.Unix(0, 0), time.Duration(step)*time.Minute, len(values)/step+2)
		top := slices.Index(values, slices.Max(values))
		if reduced[top/step] != values[top] || !math.IsNaN(reduced[len(reduced)-1]) {
			t.Fatalf("%v in steps of %d gave %v", values, step, reduced)
		}
	}
}

func FuzzArchiveOutput(f *testing.F) {
	for _, seed := range []string{sadfSample, pcpSample, pcpDescriptions} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		ParsePCPMetrics(data)
		values := ParsePCPValues(data)
		values.ProgramsAt(time.Date(2027, 1, 2, 13, 45, 10, 0, time.UTC))
		m, _ := ParseSadf(data)
		m.Join(values.Metrics())
		for name, points := range m {
			if Peaks(points, 3); slices.ContainsFunc(points, func(p Point) bool { return math.IsNaN(p.Value) || math.IsInf(p.Value, 0) }) {
				t.Errorf("JSON cannot hold %s: %v", name, points)
			}
		}
	})
}
