package stamp

import "time"

// style is the family of a stamp, which tells what may follow it.
type style uint8

const (
	noStyle style = iota
	plainStyle
	isoStyle    // with a "T": may start a syslog or CRI line
	syslogStyle // Jan  2 15:04:05
	javaStyle   // Jan 02, 2006 3:04:05 PM
)

const (
	day = 86400
	// Nanoseconds in an int64 reach from 1678 to 2262.
	firstYear, lastYear = 1970, 2200
)

// civil is a reading of a calendar and a clock.
type civil struct{ year, month, day, second, nano int }

// moment reads a time that starts at b[i], and returns where it ends.
func (p *Parser) moment(b []byte, i int) (t int64, end int, s style) {
	var c civil
	switch digits := skipDigits(b[:min(len(b), i+20)], i) - i; {
	case digits == 4:
		end, s = c.yearFirst(b, i)
	case digits == 0:
		return p.monthFirst(b, i)
	case digits == 2 && at(b, i+2) == ':':
		return p.clockOnly(b, i)
	case digits <= 2:
		end, s = c.dayFirst(b, i, digits)
	case digits == 6 && at(b, i+6) == ' ': // old MySQL
		c.year, c.month, c.day = 2000+two(b, i), two(b, i+2), two(b, i+4)
		end, s = c.clock(b, skipBlanks(b, i+6)), plainStyle
	default:
		t, end = epoch(b, i)
		if t == 0 {
			return 0, 0, noStyle
		}
		return t, end, plainStyle
	}
	if end == 0 || !c.valid() {
		return 0, 0, noStyle
	}
	t, end = p.zoned(&c, b, end)
	return t, end, s
}

// yearFirst reads 2006-01-02T15:04:05, also with slashes or a space.
func (c *civil) yearFirst(b []byte, i int) (int, style) {
	if sep := at(b, i+4); sep != '-' && sep != '/' && sep != '.' || at(b, i+7) != sep {
		return 0, noStyle
	}
	c.year, c.month, c.day = four(b, i), two(b, i+5), two(b, i+8)
	switch at(b, i+10) {
	case 'T':
		return c.clock(b, i+11), isoStyle
	case ' ':
		if at(b, i+11) == '-' { // Gin
			i += 2
		}
		return c.clock(b, skipBlanks(b, i+10)), plainStyle
	}
	return 0, noStyle
}

// dayFirst reads 02/Jan/2006:15:04:05, 02-Jan-2006 15:04:05 and 02 Jan 2006 15:04:05.
func (c *civil) dayFirst(b []byte, i, digits int) (int, style) {
	c.day, i = number(b[i:i+digits]), i+digits
	if sep := at(b, i); sep != '/' && sep != '-' && sep != ' ' || at(b, i+4) != sep || at(b, i+9) != ':' && at(b, i+9) != ' ' {
		return 0, noStyle
	}
	c.month, c.year = month(b, i+1), four(b, i+5)
	return c.clock(b, i+10), plainStyle
}

// monthFirst reads the stamps of syslog, ctime and java.util.logging.
func (p *Parser) monthFirst(b []byte, i int) (int64, int, style) {
	if at(b, i+3) != ' ' {
		return 0, 0, noStyle
	}
	s := syslogStyle
	c := civil{month: month(b, i)}
	if c.month == 0 {
		if c.month = month(b, i+4); c.month == 0 || !weekday(b[i:i+3]) {
			return 0, 0, noStyle
		}
		i, s = i+4, plainStyle
	}
	i = skipBlanks(b, i+3)
	end := skipDigits(b, i)
	if end == i || end > i+2 {
		return 0, 0, noStyle
	}
	if c.day = number(b[i:end]); at(b, end) == ',' {
		end, s = end+1, javaStyle
	}
	if at(b, end+5) == ' ' && four(b, end+1) > 0 {
		c.year, end = four(b, end+1), end+5
	}
	if end = c.clock(b, end+1); end == 0 {
		return 0, 0, noStyle
	}
	end, twelveHour := c.meridiem(b, end)
	if s == javaStyle && !twelveHour {
		s = plainStyle
	}
	if c.year == 0 && s == plainStyle {
		offset, zoneEnd, known := p.zoneAt(b, end)
		if year := four(b, zoneEnd+1); year > 0 {
			if c.year = year; !c.valid() {
				return 0, 0, noStyle
			}
			return p.nanos(&c, offset, known), zoneEnd + 5, s
		}
	}
	if c.year == 0 {
		p.guessYear(&c)
	}
	if !c.valid() {
		return 0, 0, noStyle
	}
	return p.nanos(&c, 0, false), end, s
}

// meridiem reads AM or PM, which Java 20 and later set off with a narrow no-break space.
func (c *civil) meridiem(b []byte, i int) (int, bool) {
	j := i + 1
	if has(b, i, "\u202f") {
		j = i + len("\u202f")
	}
	if at(b, j+1) != 'M' || b[j] != 'A' && b[j] != 'P' || at(b, j+2) > ' ' {
		return i, false
	}
	if c.second %= day / 2; b[j] == 'P' {
		c.second += day / 2
	}
	return j + 2, true
}

// clockOnly dates 15:04:05.000, Logback's default, within the day before the file last changed.
func (p *Parser) clockOnly(b []byte, i int) (int64, int, style) {
	var c civil
	end := c.clock(b, i)
	if end == 0 || at(b, end) > ' ' && b[end] != ']' {
		return 0, 0, noStyle
	}
	date := p.modified
	if hour, minute, second := date.Clock(); c.second > hour*3600+minute*60+second+60 {
		date = date.AddDate(0, 0, -1)
	}
	year, month, day := date.Date()
	if c.year, c.month, c.day = year, int(month), day; !c.valid() {
		return 0, 0, noStyle
	}
	return p.nanos(&c, 0, false), end, plainStyle
}

// guessYear allows two days past the file's time, for a writer in another zone or a file still growing.
func (p *Parser) guessYear(c *civil) {
	limit := p.modified.Unix() + 2*day
	c.year = p.lastYear
	for tries := 0; tries < 8 && (!c.valid() || c.seconds() > limit); tries++ {
		c.year--
	}
}

// clock reads 15:04:05 and any fraction. It returns the end, or 0.
func (c *civil) clock(b []byte, i int) int {
	hour := two(b, i)
	if at(b, i+1) == ':' && isDigit(b[i]) {
		hour, i = int(b[i]-'0'), i-1
	}
	minute, second := two(b, i+3), two(b, i+6)
	if uint(hour) > 23 || uint(minute) > 59 || uint(second) > 60 || b[i+2] != ':' || b[i+5] != ':' {
		return 0
	}
	c.second, i = hour*3600+minute*60+second, i+8
	if mark := at(b, i); (mark == '.' || mark == ',') && isDigit(at(b, i+1)) {
		c.nano, i = fraction(b, i+1)
	}
	return i
}

func fraction(b []byte, i int) (nano, end int) {
	scale := [...]int{1e9, 1e8, 1e7, 1e6, 1e5, 1e4, 1e3, 100, 10, 1}
	end = skipDigits(b, i)
	n := min(end-i, 9)
	return number(b[i:i+n]) * scale[n], end
}

// epoch reads seconds, or thousandths, millionths or billionths of them, from 2001 to 2065.
func epoch(b []byte, i int) (t int64, end int) {
	end = skipDigits(b, i)
	if n := end - i; n < 10 || n > 19 || n%3 != 1 || b[i] != '1' && b[i] != '2' {
		return 0, 0
	}
	nano, _ := fraction(b[:end], i+10)
	if end == i+10 && at(b, end) == '.' {
		nano, end = fraction(b, end+1)
	} else if at(b, end) == '.' {
		end = skipDigits(b, end+1)
	}
	if isLetter(at(b, end)) {
		return 0, 0
	}
	return (int64(number(b[i:i+5]))*1e5+int64(number(b[i+5:i+10])))*1e9 + int64(nano), end
}

func (c *civil) valid() bool {
	if c.year < firstYear || c.year > lastYear || c.month < 1 || c.month > 12 || c.day < 1 {
		return false
	}
	return c.day <= 28 || c.day <= 31 && daysSinceEpoch(c.year, c.month, c.day) < daysSinceEpoch(c.year, c.month+1, 1)
}

// seconds counts from 1970 as if the reading were in UTC.
func (c *civil) seconds() int64 {
	return int64(daysSinceEpoch(c.year, c.month, c.day))*day + int64(c.second)
}

// daysSinceEpoch starts years in March, which puts the leap day last.
func daysSinceEpoch(year, month, day int) int {
	if month <= 2 {
		year, month = year-1, month+12
	}
	const marchOfYearZeroTo1970 = 719468
	y := uint(year)
	return int(365*y+y/4-y/100+y/400+(153*uint(month-3)+2)/5) + day - 1 - marchOfYearZeroTo1970
}

// two reads two digits, or gives -1.
func two(b []byte, i int) int {
	if i+1 >= len(b) || !isDigit(b[i]) || !isDigit(b[i+1]) {
		return -1
	}
	return int(b[i]-'0')*10 + int(b[i+1]-'0')
}

func four(b []byte, i int) int {
	high, low := two(b, i), two(b, i+2)
	if high < 0 || low < 0 {
		return -1
	}
	return high*100 + low
}

func number(digits []byte) (n int) {
	for _, c := range digits {
		n = n*10 + int(c-'0')
	}
	return n
}

func month(b []byte, i int) int {
	if i+3 > len(b) || !isUpper(b[i]) {
		return 0
	}
	const names = "JanFebMarAprMayJunJulAugSepOctNovDec"
	for m := range int(time.December) {
		if b[i] == names[3*m] && b[i+1] == names[3*m+1] && b[i+2] == names[3*m+2] {
			return m + 1
		}
	}
	return 0
}

func weekday(name []byte) bool {
	switch string(name) {
	case "Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun":
		return true
	}
	return false
}
