//go:build linux

package hosttest

import (
	"context"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/auscult/auscult/internal/host"
)

// serve answers like an engine: a log is long, binary and late, and is cut short if the client stops sending.
func (c contract) serve(network, address string) net.Listener {
	listener, err := new(net.ListenConfig).Listen(c.Context(), network, address)
	c.must(err)
	server := &http.Server{ReadHeaderTimeout: time.Minute, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case strings.Contains(r.URL.Path, "/hangs/"):
			<-r.Context().Done()
		case strings.Contains(r.URL.Path, "/absent/"):
			w.WriteHeader(http.StatusNotFound)
		case strings.HasSuffix(r.URL.Path, "/logs"):
			if time.Sleep(20 * time.Millisecond); r.Context().Err() == nil {
				fmt.Fprint(w, longLog())
			}
		default:
			fmt.Fprint(w, r.Method, " ", r.URL)
		}
	})}
	go func() { _ = server.Serve(listener) }()
	c.Cleanup(func() { _ = server.Close() })
	return listener
}

func longLog() string { return strings.Repeat("\x01\x00\x00\x00\r\n\r\nHTTP/1.0 500\xff", 20_000) }

func (c contract) get() {
	unix := host.Socket(c.serve("unix", c.dir+"/a b.sock").Addr().String())
	tcp := c.serve("tcp", "127.0.0.1:0")
	for _, socket := range []host.Socket{unix, host.Socket("tcp://" + tcp.Addr().String())} {
		got, err := c.Get(c.Context(), socket, host.ListRequest(), host.LogRequest("web", host.LogQuery{}), host.InspectRequest("absent"), host.InspectRequest("a/../b"))
		c.must(err)
		for i, want := range []host.Response{
			{Status: 200, Body: []byte("GET /containers/json?all=1")}, {Status: 200, Body: []byte(longLog())},
			{Status: 404}, {Status: 200, Body: []byte("GET /containers/a%2F..%2Fb/json")},
		} {
			if got[i].Status != want.Status || string(got[i].Body) != string(want.Body) {
				c.Errorf("%s, request %d: got %d and %d bytes, %.60q", socket, i, got[i].Status, len(got[i].Body), got[i].Body)
			}
		}
	}
	c.must(tcp.Close())
	for _, socket := range []string{c.dir + "/absent", c.write("file", ""), "tcp://" + tcp.Addr().String()} {
		_, err := c.Get(c.Context(), host.Socket(socket), host.ListRequest())
		c.fails(socket, err, host.ErrNoListener)
	}
	brief, cancel := context.WithTimeout(c.Context(), 50*time.Millisecond)
	defer cancel()
	_, err := c.Get(brief, unix, host.InspectRequest("hangs"))
	c.fails("an engine that hangs", err, context.DeadlineExceeded)
	if os.Geteuid() != 0 {
		c.must(os.Chmod(string(unix), 0))
		_, err = c.Get(c.Context(), unix, host.ListRequest())
		c.fails("a socket that is not ours", err, fs.ErrPermission)
	}
}
