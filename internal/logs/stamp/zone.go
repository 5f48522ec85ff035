package stamp

import "time"

// zoned finishes a stamp with the zone that follows it, or with the host's.
func (p *Parser) zoned(c *civil, b []byte, i int) (t int64, end int) {
	offset, end, known := p.zoneAt(b, i)
	return p.nanos(c, offset, known), end
}

func (p *Parser) nanos(c *civil, offset int64, known bool) int64 {
	seconds := c.seconds()
	if !known {
		// Zones change their offset on a quarter of an hour.
		if quarter := seconds / 900; quarter != p.quarter {
			p.quarter = quarter
			p.offset = quarter*900 - time.Date(1970, 1, 1, 0, int(quarter*15), 0, 0, p.zone).Unix()
		}
		offset = p.offset
	}
	return (seconds-offset)*1e9 + int64(c.nano)
}

// zoneAt reads "Z", "+01:00", " +0100", " +01" or " CET". An ambiguous name is passed but not known.
func (p *Parser) zoneAt(b []byte, i int) (offset int64, end int, known bool) {
	j := i
	switch at(b, i) {
	case 'Z':
		return 0, i + 1, true
	case ' ':
		j++
	}
	if sign := at(b, j); sign == '+' || sign == '-' {
		hours, minutes, end := two(b, j+1), 0, j+3
		if m := two(b, end); m >= 0 {
			minutes, end = m, end+2
		} else if m := two(b, end+1); m >= 0 && b[end] == ':' {
			minutes, end = m, end+3
		}
		if uint(hours) > 14 || minutes > 59 || isDigit(at(b, end)) {
			return 0, i, false
		}
		if offset = int64(hours*3600 + minutes*60); sign == '-' {
			offset = -offset
		}
		return offset, end, true
	}
	end = skipLetters(b[:min(len(b), j+5)], j)
	if end-j < 3 || end-j > 4 {
		return 0, i, false
	}
	const hour = 3600
	switch string(b[j:end]) {
	case "UTC", "GMT", "WET":
		return 0, end, true
	case "CET", "WEST", "WAT":
		return hour, end, true
	case "CEST", "EET", "SAST":
		return 2 * hour, end, true
	case "EEST", "MSK", "EAT":
		return 3 * hour, end, true
	case "HKT", "AWST":
		return 8 * hour, end, true
	case "JST", "KST":
		return 9 * hour, end, true
	case "AEST":
		return 10 * hour, end, true
	case "AEDT":
		return 11 * hour, end, true
	case "NZST":
		return 12 * hour, end, true
	case "NZDT":
		return 13 * hour, end, true
	case "EDT":
		return -4 * hour, end, true
	case "EST":
		return -5 * hour, end, true
	case "MDT":
		return -6 * hour, end, true
	case "MST", "PDT":
		return -7 * hour, end, true
	case "CST", "CDT", "PST", "IST", "BST", "AST", "ADT", "ACST", "ACDT", "AKST", "AKDT", "HST", "IDT", "PKT", "WIB":
		return 0, end, false
	}
	return 0, i, false
}
