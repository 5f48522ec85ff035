package linux

import (
	"slices"
	"time"
)

// Point is one recorded value. A rate is that of the interval that ends at Time.
type Point struct {
	Time  time.Time
	Value float64
}

// Metrics holds series by name, each oldest first.
type Metrics map[string][]Point

// The series that both sysstat and PCP give.
const (
	LoadSeries      = "load"       // averaged over a minute
	CPUSeries       = "cpu"        // percent of all processors, less IOWaitSeries and StealSeries
	IOWaitSeries    = "iowait"     // percent
	StealSeries     = "steal"      // percent
	MemorySeries    = "memory"     // percent that is not available
	SwapSeries      = "swap"       // bytes
	DiskReadSeries  = "disk_read"  // bytes a second
	DiskWriteSeries = "disk_write" // bytes a second
	NetInSeries     = "net_in"     // bytes a second on physical links
	NetOutSeries    = "net_out"    // bytes a second on physical links
)

func (m Metrics) add(name string, at time.Time, value float64) {
	m[name] = append(m[name], Point{at, value})
}

// Join adds other's points, and keeps each series in order.
func (m Metrics) Join(other Metrics) {
	for name, points := range other {
		joined := slices.Concat(m[name], points)
		slices.SortStableFunc(joined, func(a, b Point) int { return a.Time.Compare(b.Time) })
		m[name] = slices.CompactFunc(joined, func(a, b Point) bool { return a.Time.Equal(b.Time) })
	}
}

// Nearest finds the point closest to a time, if one is within reach.
func Nearest(points []Point, at time.Time, reach time.Duration) (nearest Point, found bool) {
	i, _ := slices.BinarySearchFunc(points, at, func(p Point, t time.Time) int { return p.Time.Compare(t) })
	for _, p := range points[max(i-1, 0):min(i+1, len(points))] {
		if distance := p.Time.Sub(at).Abs(); distance <= reach {
			nearest, found, reach = p, true, distance
		}
	}
	return nearest, found
}
