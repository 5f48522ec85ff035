// Package measure holds quantities that are plain numbers in JSON and carry their unit in text.
package measure

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// Bytes is a size.
type Bytes int64

func (b Bytes) String() string {
	const units = "KMGTPE"
	n, unit := float64(b), -1
	for math.Abs(n) >= 1024 {
		n /= 1024
		unit++
	}
	if unit < 0 {
		return strconv.FormatInt(int64(b), 10) + " B"
	}
	return short(n) + " " + units[unit:unit+1] + "iB"
}

// Rate is bytes a second.
type Rate int64

func (r Rate) String() string { return Bytes(r).String() + "/s" }

// Percent is a share, where 100 is the whole.
type Percent float64

// Share is part of whole, to one decimal. It is 0 of nothing.
func Share[N ~int | ~int64 | ~uint64 | ~float64](part, whole N) Percent {
	if whole <= 0 {
		return 0
	}
	return Percent(math.Round(float64(part)/float64(whole)*1000) / 10)
}

func (p Percent) String() string { return short(float64(p)) + "%" }

// Seconds is a length of time.
type Seconds float64

// Span converts a duration, to the millisecond.
func Span(d time.Duration) Seconds { return Seconds(float64(d.Milliseconds()) / 1000) }

func (s Seconds) String() string {
	const minute, hour, day = 60, 3600, 86400
	switch n := int64(s); {
	case s > 0 && s < 0.1:
		return short(float64(s)*1000) + "ms"
	case n < minute:
		return short(float64(s)) + "s"
	case n < hour:
		return pair(n/minute, "m", n%minute, "s")
	case n < day:
		return pair(n/hour, "h", n%hour/minute, "m")
	default:
		return pair(n/day, "d", n%day/hour, "h")
	}
}

func pair(large int64, largeUnit string, small int64, smallUnit string) string {
	if small == 0 {
		return fmt.Sprintf("%d%s", large, largeUnit)
	}
	return fmt.Sprintf("%d%s%d%s", large, largeUnit, small, smallUnit)
}

// short keeps one decimal below 100, where it still tells something.
func short(n float64) string {
	if math.Abs(n) >= 100 {
		return strconv.FormatFloat(n, 'f', 0, 64)
	}
	return strconv.FormatFloat(math.Round(n*10)/10, 'f', -1, 64)
}

// Clock words a moment with its zone, as every answer shows it.
func Clock(t time.Time) string { return t.Format("2006-01-02 15:04:05 MST") }

// Count words a number of things: "1 check", "2 checks".
func Count(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return strconv.Itoa(n) + " " + many
}

// The units of a recorded series that have a form of their own.
const (
	PercentUnit = "%"
	ByteUnit    = "bytes"
	RateUnit    = "bytes/s"
)

// Quantity words a value of a series in its unit.
func Quantity(value float64, unit string) string {
	switch unit {
	case PercentUnit:
		return Percent(value).String()
	case ByteUnit:
		return Bytes(value).String()
	case RateUnit:
		return Rate(value).String()
	}
	return strings.TrimSpace(strconv.FormatFloat(value, 'f', -1, 64) + " " + unit)
}
