package linux

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strings"
	"time"
)

// ContainerLine is one line that a container printed. A TTY mixes its two streams, so none is told apart.
type ContainerLine struct {
	Time time.Time
	Text string
	// Parts is how many pieces the engine stored it in, each of which counts towards a tail.
	Parts int
}

// ParseContainerLog reads a log that was asked for with timestamps, framed or raw, and gives it oldest first.
// Lines with no time come from the engine itself, and are given apart.
func ParseContainerLog(data []byte) (lines []ContainerLine, remarks []string) {
	for _, stream := range unframe(data) {
		for line := range strings.Lines(string(stream)) {
			stamp, text, _ := strings.Cut(strings.TrimRight(line, "\r\n"), " ")
			if at := engineTime(stamp); !at.IsZero() {
				lines = append(lines, joinParts(text, at, len(stamp)))
			} else if line = strings.TrimSpace(line); line != "" {
				remarks = append(remarks, line)
			}
		}
	}
	slices.SortStableFunc(lines, func(a, b ContainerLine) int { return a.Time.Compare(b.Time) })
	return lines, remarks
}

// unframe separates the streams that Docker interleaves for a container with no TTY. Each frame starts with
// its stream, three zeros and its length; a raw log starts with a digit.
func unframe(data []byte) [][]byte {
	const header, streams = 8, 4
	framed := func() bool {
		return len(data) >= header && data[0] < streams && bytes.HasPrefix(data[1:], []byte{0, 0, 0})
	}
	if !framed() {
		return [][]byte{data}
	}
	out := make([][]byte, streams)
	for framed() {
		end := header + int(min(int64(binary.BigEndian.Uint32(data[4:])), int64(len(data)-header)))
		out[data[0]], data = append(out[data[0]], data[header:end]...), data[end:]
	}
	return out
}

// joinParts removes the times inside a line that was stored in parts, where one could split a secret. The
// engine stamps a line after it is written, so the times that the program itself wrote are earlier, and stay.
func joinParts(text string, at time.Time, width int) ContainerLine {
	const clockAt, within = len(time.DateOnly), time.Hour
	var whole strings.Builder
	kept, parts := 0, 1
	for i := clockAt; i-clockAt+width < len(text); i++ {
		start := i - clockAt
		if text[i] != 'T' || text[start+width] != ' ' || start < kept {
			continue
		}
		if part := engineTime(text[start : start+width]); !part.Before(at) && part.Sub(at) < within {
			whole.WriteString(text[kept:start])
			kept, parts = start+width+1, parts+1
		}
	}
	return ContainerLine{at, whole.String() + text[kept:], parts}
}
