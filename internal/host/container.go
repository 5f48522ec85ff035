package host

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/auscult/auscult/internal/linux"
)

// Runtime is one container engine: Docker's API at Socket or, without one, an account's podman program.
type Runtime struct {
	Socket Socket
	// Owner is the account of a rootless engine.
	Owner *linux.Account
}

// Name is "docker" or "podman", followed by the owner of a rootless one; or a socket that the operator named.
func (r Runtime) Name() string {
	name := "podman"
	if r.Socket.Usual() {
		name = "docker"
	} else if r.Socket != "" {
		return string(r.Socket)
	}
	if r.Owner != nil {
		name += " of " + r.Owner.Name
	}
	return name
}

// Socket is where an engine's API listens, as the host sees it: a path, or tcp://ADDRESS:PORT.
type Socket string

// Where Docker listens unless told otherwise. Without systemd, /var/run need not lead to /run.
const (
	DockerSocket    Socket = "/var/run/docker.sock"
	RootlessSockets string = "/run/user/*/docker.sock"
)

// Usual reports whether it is one of Docker's own.
func (s Socket) Usual() bool { return s == DockerSocket || MatchGlob(RootlessSockets, string(s)) }

// Dial gives the network and the address to connect to.
func (s Socket) Dial() (network, address string) {
	if address, ok := strings.CutPrefix(string(s), "tcp://"); ok {
		return "tcp", address
	}
	return "unix", string(s)
}

// Check refuses a host name, which would make looking depend on DNS.
func (s Socket) Check() error {
	network, address := s.Dial()
	if _, err := netip.ParseAddrPort(address); network == "tcp" && err == nil || network == "unix" && path.IsAbs(address) && !IsGlob(address) {
		return nil
	}
	return fmt.Errorf("%q is not a socket; give an absolute path, or an address such as tcp://127.0.0.1:2375", s)
}

// ContainerName is a container's name, or its id or the start of it.
type ContainerName string

// UnmarshalText allows the engines' own alphabet, which cannot spell an option or another URL.
func (n *ContainerName) UnmarshalText(text []byte) error {
	const alphanumeric = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	s := strings.TrimPrefix(string(text), "/")
	if s == "" || len(s) > 255 || strings.Trim(s, alphanumeric+"_.-") != "" || !strings.Contains(alphanumeric, s[:1]) {
		return errors.New("must be a container's name or id: a letter or digit, then letters, digits and _.-")
	}
	*n = ContainerName(s)
	return nil
}

// LogQuery selects lines of a container's log. Both engines take the Tail first, and only then apply Until.
type LogQuery struct {
	Since, Until time.Time
	// Tail is 0 for all.
	Tail int
}

// ContainerLog is lines, oldest first. Older is set if the Tail may have left some out.
type ContainerLog struct {
	Lines []linux.ContainerLine
	Older bool
}

// Request is one entry of the closed table of GET requests. Only this package can make one. Paths name
// no version of the API, since no one version is served by both Docker 19 and Docker 29.
type Request struct{ path string }

// ListRequest asks for every container, for linux.ParseContainerList.
func ListRequest() Request { return Request{"/containers/json?all=1"} }

// InspectRequest asks for one container, for linux.ParseContainers.
func InspectRequest(name ContainerName) Request {
	return Request{"/containers/" + url.PathEscape(string(name)) + "/json"}
}

// LogRequest asks for a container's log, for linux.ParseContainerLog.
func LogRequest(name ContainerName, q LogQuery) Request {
	query := url.Values{"stdout": {"1"}, "stderr": {"1"}, "timestamps": {"1"}}
	for name, at := range map[string]time.Time{"since": q.Since, "until": q.Until} {
		if at.Unix() > 0 {
			query.Set(name, fmt.Sprintf("%d.%09d", at.Unix(), at.Nanosecond()))
		}
	}
	if q.Tail > 0 {
		query.Set("tail", strconv.Itoa(q.Tail))
	}
	return Request{"/containers/" + url.PathEscape(string(name)) + "/logs?" + query.Encode()}
}

// Path is the path with its query.
func (r Request) Path() string { return r.path }

// Response is the answer to a Request.
type Response struct {
	Status int
	Body   []byte
}

// ErrNoListener is a socket that nothing listens on.
var ErrNoListener = errors.New("nothing listens there")

// ParseResponse reads the answer to an HTTP/1.0 request, which ends with its connection.
func ParseResponse(raw []byte) (Response, error) {
	if len(raw) > MaxOutput {
		return Response{}, ErrTooLarge
	}
	r, err := http.ReadResponse(bufio.NewReader(bytes.NewReader(raw)), nil)
	if err != nil {
		return Response{}, errors.New("the answer is not HTTP") // the parser's error would quote it
	}
	defer r.Body.Close()
	body := bytes.NewBuffer(slices.Grow([]byte(nil), len(raw)+bytes.MinRead))
	if _, err := io.Copy(body, r.Body); err != nil {
		return Response{}, errors.New("the answer was cut short")
	}
	return Response{r.StatusCode, body.Bytes()}, nil
}
