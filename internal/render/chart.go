package render

import (
	"math"
	"strconv"
	"strings"
)

// Chart implements tool.Printer.
func (p *printer) Chart(values []float64, unit string) string {
	if p.style.Person {
		return sparkline(values)
	}
	words := make([]string, len(values))
	for i, value := range values {
		switch {
		case math.IsNaN(value):
			words[i] = "-"
		case math.Abs(value) < 10:
			words[i] = strconv.FormatFloat(math.Round(value*10)/10, 'f', -1, 64)
		default:
			words[i] = strconv.FormatFloat(value, 'f', 0, 64)
		}
	}
	return strings.TrimSpace(strings.Join(words, " ") + " " + unit)
}

func sparkline(values []float64) string {
	bars := []rune("▁▂▃▄▅▆▇█")
	top := math.SmallestNonzeroFloat64
	for _, value := range values {
		if value > top {
			top = value
		}
	}
	line := make([]rune, len(values))
	for i, value := range values {
		if line[i] = '·'; !math.IsNaN(value) {
			line[i] = bars[int(math.Round(max(value, 0)/top*float64(len(bars)-1)))]
		}
	}
	return string(line)
}
