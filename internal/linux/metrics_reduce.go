package linux

import (
	"cmp"
	"math"
	"slices"
	"time"
)

// Median is the usual value of a series that has points.
func Median(points []Point) float64 {
	values := make([]float64, len(points))
	for i, p := range points {
		values[i] = p.Value
	}
	slices.Sort(values)
	return values[(len(values)-1)/2]
}

// Highest is the first point with the greatest value, of a series that has points.
func Highest(points []Point) Point {
	return slices.MaxFunc(points, func(a, b Point) int { return cmp.Compare(a.Value, b.Value) })
}

// Spacing is the usual time between points.
func Spacing(points []Point) time.Duration {
	if len(points) < 2 {
		return time.Minute
	}
	gaps := make([]time.Duration, len(points)-1)
	for i := range gaps {
		gaps[i] = points[i+1].Time.Sub(points[i].Time)
	}
	slices.Sort(gaps)
	return gaps[len(gaps)/2]
}

// Reduce keeps the highest value of each step from a start, so that no peak is averaged away. A step with no point is NaN.
func Reduce(points []Point, start time.Time, step time.Duration, steps int) []float64 {
	values := slices.Repeat([]float64{math.NaN()}, steps)
	for _, p := range points {
		if i := int(p.Time.Sub(start) / step); !p.Time.Before(start) && i < steps && !(values[i] >= p.Value) {
			values[i] = p.Value
		}
	}
	return values
}

// Peak is a stretch in which a series stayed above halfway from its usual value to its top.
type Peak struct {
	Point
	From, To time.Time
}

// Peaks finds the highest separate peaks, highest first. A series that never leaves its usual value has none, and
// after the first, one must stand out: be half as much again as usual, and a quarter as far above it as the first.
func Peaks(points []Point, most int) (peaks []Peak) {
	if len(points) == 0 {
		return nil
	}
	usual, reach := Median(points), 3*Spacing(points)
	taken := make([]bool, len(points))
	// stretch goes outwards from a point, while the values stay above a level and no samples are missing.
	stretch := func(top int, level float64) (from, to int) {
		for from = top; from > 0 && points[from-1].Value > level && points[from].Time.Sub(points[from-1].Time) <= reach; {
			from--
		}
		for to = top; to+1 < len(points) && points[to+1].Value > level && points[to+1].Time.Sub(points[to].Time) <= reach; {
			to++
		}
		return from, to
	}
	for floor := usual; len(peaks) < most; {
		top := -1
		for i, p := range points {
			if !taken[i] && p.Value > floor && (top < 0 || p.Value > points[top].Value) {
				top = i
			}
		}
		if top < 0 {
			break
		}
		height := points[top].Value - usual
		from, to := stretch(top, usual+height/2)
		peaks = append(peaks, Peak{points[top], points[from].Time, points[to].Time})
		floor = max(floor, 1.5*usual, usual+height/4)
		// Its slopes are no peaks of their own.
		from, to = stretch(top, usual+(floor-usual)/2)
		for i := from; i <= to; i++ {
			taken[i] = true
		}
	}
	return peaks
}
