package web

import (
	"regexp"
	"testing"
)

func TestAPatternFindsItsOwnLines(t *testing.T) {
	for _, c := range []struct {
		logPattern
		journal     bool
		like, other string
	}{
		{logPattern{Pattern: "order <*> failed (<*>)", Example: "12:00 ERROR order 7 failed (a+b)"}, false, "order 81 failed (x)", "order 81 accepted (x)"},
		{logPattern{Pattern: "502 GET /api/orders/<*>", Example: `::1 - - "GET /api/orders/7 HTTP/1.1" 502 157`}, false,
			`"GET /api/orders/9 HTTP/2.0" 502 1`, `"GET /api/orders/9 HTTP/2.0" 200 1`},
		{logPattern{Pattern: "shop: pool is busy", Example: "shop[7]: pool is busy"}, true, "pool is busy", "pool is not busy"},
		{logPattern{Pattern: `bad \x1b[0m byte [java.io.IOException]`, Example: `bad \x1b[0m byte`}, false, "bad \x1b[0m byte", "bad luck"},
	} {
		if regex := regexp.MustCompile(c.regex(c.journal)); !regex.MatchString(c.like) || regex.MatchString(c.other) {
			t.Errorf("%s became %s", c.Pattern, regex)
		}
	}
}
