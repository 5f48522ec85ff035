package diagnose

import (
	"fmt"
	"testing"
	"time"

	"github.com/auscult/auscult/internal/linux"
)

func TestDestinations(t *testing.T) {
	f := &Facts{}
	f.Resolver = func() (linux.Resolver, bool) {
		return linux.Resolver{Hosts: linux.ParseHosts([]byte("10.0.0.5 db db.internal\n"))}, true
	}
	for text, want := range map[string]string{
		`connect() failed (111: Connection refused) while connecting to upstream, client: 10.1.1.1, upstream: "http://127.0.0.1:9000/", host: "a.example:8080"`: "[127.0.0.1 port 9000]",
		`curl: (7) Failed to connect to api.example port 443 after 3 ms: Couldn't connect to server`:                                                            "[api.example port 443]",
		`curl: (7) Failed to connect to backend port 81 after 3 ms: Couldn't connect to server`:                                                                 "[backend port 81]",
		`psql: error: connection to server at "localhost" (::1), port 5432 failed: Connection refused`:                                                          "[::1 port 5432]",
		`connection to server at "db.internal" (10.0.0.5), port 5432 failed: No route to host`:                                                                  "[db.internal (10.0.0.5) port 5432]",
		`Could not connect to Redis at db:6379: Connection refused`:                                                                                             "[db (10.0.0.5) port 6379]",
		`2027/01/02 13:59:42 socat[110] E connect(5, AF=2 172.30.5.9:3260, 16): Network is unreachable`:                                                         "[172.30.5.9 port 3260]",
		`2027-01-02T13:59:42Z main.go:80: dial tcp [2001:db8::1]:443: connect: network is unreachable`:                                                          "[2001:db8::1 port 443]",
		`run: line 3: /dev/tcp/10.9.9.9/80: Network is unreachable`:                                                                                             "[10.9.9.9 port 80]",
		`HTTPConnectionPool(host='pay.example', port=8443): Max retries exceeded`:                                                                               "[pay.example port 8443]",
		`ssh: connect to host vault port 22: Connection refused`:                                                                                                "[vault port 22]",
		`cannot connect to port 7000: Connection refused`:                                                                                                       "[port 7000]",
		`backend on port 7000: Connection refused`:                                                                                                              "[port 7000]",
		`sendto 10.7.0.1: Network is unreachable`:                                                                                                               "[10.7.0.1]",
		`ConnectionRefusedError: [Errno 111] Connection refused`:                                                                                                "[]",
	} {
		if got := fmt.Sprint(f.destinations(text)); got != want {
			t.Errorf("%s\n got %s, want %s", text, got, want)
		}
	}
}

func TestAnErrorTakesTheDestinationAnnouncedBeforeIt(t *testing.T) {
	at := time.Unix(100, 0)
	failure := Line{Time: at, Source: "redis.log", Text: "Error condition on socket for SYNC: Connection refused"}
	const words = "Connecting to MASTER 127.0.0.1:6390"
	for name, c := range map[string]struct {
		before Line
		want   string
	}{
		"just before":     {Line{Time: at, Source: "redis.log", Text: words}, "[127.0.0.1 port 6390]"},
		"long before":     {Line{Time: at.Add(-time.Minute), Source: "redis.log", Text: words}, "[]"},
		"another log":     {Line{Time: at, Source: "other.log", Text: words}, "[]"},
		"another process": {Line{Time: at, Source: "redis.log", Text: words, PID: 9}, "[]"},
		"its own address": {Line{Time: at, Source: "redis.log", Text: "Ready on 127.0.0.1:6379"}, "[]"},
	} {
		f := &Facts{}
		f.Resolver = func() (linux.Resolver, bool) { return linux.Resolver{}, true }
		f.memos.recent = memo[[]Line]{value: []Line{c.before, failure}, done: true}
		if got := fmt.Sprint(f.announced(failure)); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
		f.memos.recent.value = []Line{c.before, {Time: at, Source: "redis.log", Text: "Connected"}, failure}
		if got := f.announced(failure); got != nil {
			t.Errorf("%s: a connection that succeeded is blamed: %s", name, got)
		}
	}
}
