package server

import (
	"cmp"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/auscult/auscult/internal/config"
	"github.com/auscult/auscult/internal/door/mcp"
)

const (
	mcpPath      = "/mcp"
	metadataPath = "/.well-known/oauth-protected-resource"
)

func (s *Server) routes() {
	// A balancer probes by address, and these two tell nothing.
	s.mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("ok\n")) })
	s.mux.HandleFunc("GET /readyz", s.serveReady)
	s.Handle("GET /metrics", s.withLogin(func(w http.ResponseWriter, r *http.Request, _ *Caller) { s.metrics.handler.ServeHTTP(w, r) }))
	s.mux.Handle(mcpPath, s.guard(s.withLogin(s.serveMCP), true))
	for _, path := range []string{metadataPath, metadataPath + mcpPath} {
		s.mux.Handle(path, s.guard(http.HandlerFunc(s.serveMetadata), true))
	}
	// A client that looks for an authorisation server here must not be given a page.
	s.Handle("/.well-known/", http.NotFoundHandler())
}

// ServeHTTP answers every request.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("X-Content-Type-Options", "nosniff")
	answer := &response{ResponseWriter: w, control: http.NewResponseController(w)}
	s.mux.ServeHTTP(answer, r)
	answer.allow(writeTimeout) // for what is still buffered
	s.metrics.answered(cmp.Or(answer.status, http.StatusOK))
}

// guard keeps other sites' pages out, including those whose name was made to resolve to us.
// A shared handler may also be called from the pages in [server] origins.
func (s *Server) guard(next http.Handler, shared bool) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		v, origin := s.settings.Load(), r.Header.Get("Origin")
		switch {
		case !v.isOurs(r):
			mcp.Fail(w, http.StatusForbidden, "the Host header does not name this server; the operator can give its address with --url")
			return
		case origin == "", origin == v.URL, origin == "https://"+r.Host, origin == "http://"+r.Host && r.TLS == nil && config.IsLoopback(hostname(r.Host)):
		case !shared || !slices.Contains(v.Origins, origin):
			mcp.Fail(w, http.StatusForbidden, "pages of that Origin may not call this server; the operator can list it in [server] origins")
			return
		default:
			h := w.Header()
			h.Set("Access-Control-Allow-Origin", origin)
			h.Set("Access-Control-Expose-Headers", "Mcp-Session-Id, WWW-Authenticate, Retry-After")
			if h.Set("Vary", "Origin"); r.Method == http.MethodOptions {
				h.Set("Access-Control-Allow-Methods", "GET, POST, DELETE")
				h.Set("Access-Control-Allow-Headers", "Authorization, Content-Type, Last-Event-ID, Mcp-Method, Mcp-Name, Mcp-Protocol-Version, Mcp-Session-Id")
				w.WriteHeader(http.StatusNoContent)
				return
			}
		}
		next.ServeHTTP(w, r)
	})
}

func hostname(hostAndPort string) string { return (&url.URL{Host: hostAndPort}).Hostname() }

// isOurs accepts loopback, the address that the request came to, the URL's name and the certificate's.
func (v *settings) isOurs(r *http.Request) bool {
	name := hostname(r.Host)
	_, public, _ := strings.Cut(v.URL, "://")
	local, _ := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	return name != "" && (config.IsLoopback(name) || strings.EqualFold(name, hostname(public)) || local != nil && local.IP.String() == name ||
		v.certificate != nil && v.certificate.Leaf.VerifyHostname(name) == nil)
}

// ClientAddress is the peer's IP address or, behind a proxy, the one that the proxy added to X-Forwarded-For.
func (s *Server) ClientAddress(r *http.Request) string {
	if s.settings.Load().BehindProxy {
		hops := strings.Join(r.Header.Values("X-Forwarded-For"), ",")
		if last, err := netip.ParseAddr(strings.TrimSpace(hops[strings.LastIndexByte(hops, ',')+1:])); err == nil {
			return last.WithZone("").String()
		}
	}
	return hostname(r.RemoteAddr)
}

// writeTimeout is how long a client may leave one write unread. A whole answer has no deadline, since it may be a stream.
const writeTimeout = 30 * time.Second

// response notes an answer's status, and gives each write its deadline.
type response struct {
	http.ResponseWriter
	control *http.ResponseController
	status  int
}

func (w *response) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w *response) WriteHeader(status int) {
	w.status = cmp.Or(w.status, status)
	w.ResponseWriter.WriteHeader(status)
}

func (w *response) Write(p []byte) (int, error) {
	w.allow(writeTimeout)
	defer w.allow(0)
	return w.ResponseWriter.Write(p)
}

func (w *response) Flush() { _ = w.FlushError() }

func (w *response) FlushError() error {
	w.allow(writeTimeout)
	defer w.allow(0)
	return w.control.Flush()
}

func (w *response) allow(d time.Duration) {
	var deadline time.Time
	if d > 0 {
		deadline = time.Now().Add(d)
	}
	_ = w.control.SetWriteDeadline(deadline) // it fails only on a connection that has gone
}
