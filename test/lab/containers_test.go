//go:build lab

package lab_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/status"
	"github.com/auscult/auscult/test/lab"
)

// containersScript starts the same containers in the engine $e, with its name before theirs.
const containersScript = `tar -C /usr -c bin/busybox | $e import - busybox
	run() { name=$1 script=$2; shift 2; $e run -d --name $e-$name "$@" busybox /bin/busybox sh -c "$script"; }
	say='echo ready; /bin/busybox sleep 0.1; echo ERROR token=s3cr3t-in-log refused >&2'
	run web 'exec /bin/busybox sleep 1d' --network none -m 64m -e PLAIN=plain-value -l api_key=s3cr3t-in-label -v /usr/bin/busybox:/bin/sh:ro \
		--health-cmd 'echo no database; exit 1' --health-interval 3s --health-retries 1
	run framed "$say; exit 3" --network none
	run tty "$say; exit 3" --network none -t
	$e wait $e-framed $e-tty`

type containerFacts struct {
	Name, State, Health, ID, Engine string
	Exit, Restarts, PID             int
	OOM                             bool
	Ports                           []linux.PublishedPort
	Variables                       []string
	Usage                           struct{ Memory struct{ Used, Limit int64 } }
	Checks                          []linux.HealthCheck `json:"health_checks"`
}

func containerLines(t *testing.T, h *lab.Host, way lab.Way, flags ...string) (lines []string) {
	t.Helper()
	for _, row := range lab.Rows[struct{ Text string }](t, h.Call(t, way, "log_search", flags...)) {
		lines = append(lines, row.Text)
	}
	return lines
}

func TestContainers(t *testing.T) {
	t.Parallel()
	h := lab.Up(t, lab.FullImage)
	h.Run(t, `systemctl start docker; for e in docker podman; do `+containersScript+`; done
		docker run -d --name docker-hog --network none -m 8m --memory-swap 8m --restart on-failure:1 busybox /bin/busybox tail /dev/zero
		docker run -d --name docker-long -p 127.0.0.1:8080:80 busybox /bin/busybox sh -c '/bin/busybox seq 5000; exec /bin/busybox sleep 1d'`)
	h.Await(t, `for e in docker podman; do $e inspect -f '{{.State.Health.Status}}' $e-web | grep -x unhealthy; done
		docker inspect -f '{{.State.Status}} {{.RestartCount}}' docker-hog | grep -x 'exited 1'; docker logs --tail 1 docker-long | grep -x 5000`)
	classic := strings.Split(h.Run(t, `for e in docker podman; do $e inspect $($e ps -aq) |
		jq -r --arg e $e '.[] | [$e, .Name, .Id[:12], .State.Status, .State.ExitCode, .State.OOMKilled, .RestartCount] | map(tostring) | join(" ")'; done | tr -d / | sort`), "\n")
	logged := []string{"ERROR token=[redacted] refused", "ready"}
	wantList := func(t *testing.T, way lab.Way, want []string) {
		t.Helper()
		var got []string
		for _, c := range lab.Rows[containerFacts](t, h.Call(t, way, "container_list")) {
			got = append(got, fmt.Sprint(c.Engine, " ", c.Name, " ", c.ID, " ", c.State, " ", c.Exit, c.OOM, c.Restarts))
			if c.Name == "docker-long" && fmt.Sprint(c.Ports) != "[127.0.0.1:8080->80/tcp]" {
				t.Errorf("got the ports %v", c.Ports)
			}
		}
		if slices.Sort(got); !slices.Equal(got, want) {
			t.Errorf("got %q\nwant %q", got, want)
		}
	}

	lab.Each(t, lab.RootWays, func(t *testing.T, way lab.Way) {
		wantList(t, way, classic)
		for _, engine := range []string{"docker", "podman"} {
			r := h.Call(t, way, "container_info", "--container", engine+"-web")
			c := lab.Data[containerFacts](t, r)
			if r.Status != status.OK || c.Health != "unhealthy" || c.Checks[0].Output != "no database" || c.Usage.Memory.Limit != 64<<20 || c.Usage.Memory.Used == 0 ||
				!slices.Contains(c.Variables, "PLAIN") || strings.Contains(r.String(), "plain-value") || strings.Contains(r.String(), "s3cr3t") ||
				fmt.Sprint(c.PID) != h.Run(t, engine+" inspect -f '{{.State.Pid}}' "+engine+"-web") {
				t.Errorf("got %s", r)
			}
			for _, name := range []string{engine + "-framed", engine + "-tty"} {
				if got := containerLines(t, h, way, "--container", name); !slices.Equal(got, logged) {
					t.Errorf("%s: got %q", name, got)
				}
			}
			if got := containerLines(t, h, way, "--container", engine+"-framed", "--since", "1h", "--level", "error"); !slices.Equal(got, logged[:1]) {
				t.Errorf("%s's errors: got %q", engine, got)
			}
		}
		if got := containerLines(t, h, way, "--container", "docker-long", "--regex", "^7$"); !slices.Equal(got, []string{"7"}) {
			t.Errorf("far from the end: got %q", got)
		}
		if r := h.Call(t, way, "log_summary", "--container", "docker-long"); lab.Data[struct{ Lines int }](t, r).Lines != 5000 {
			t.Errorf("got %s", r)
		}
		if r := h.Call(t, way, "timeline", "--container", "docker-hog"); !strings.Contains(r.String(), "docker-hog started (restart 1)") {
			t.Errorf("got %s", r)
		}
	})
	lab.Each(t, lab.DiagWays, func(t *testing.T, way lab.Way) {
		if r := h.Call(t, way, "container_list"); r.Status != status.Denied || !strings.Contains(r.Error, "docker group") {
			t.Errorf("got %s", r)
		}
	})

	t.Run("one that could not start", func(t *testing.T) {
		h.Run(t, "! docker run -d --name docker-twin -p 127.0.0.1:8080:80 busybox /bin/busybox true")
		defer h.Run(t, "docker rm docker-twin")
		if r := h.Call(t, lab.SSHRoot, "container_list", "--state", "troubled", "--match", "twin"); len(lab.Rows[containerFacts](t, r)) != 1 {
			t.Errorf("got %s", r)
		}
	})

	t.Run("a health check is no unit", func(t *testing.T) {
		h.Await(t, "systemctl --failed | grep $(podman inspect -f '{{.Id}}' podman-web)")
		if r := h.Call(t, lab.SSHRoot, "diagnose").String(); !strings.Contains(r, "podman-web is unhealthy") || strings.Contains(r, `"unit.failed"`) {
			t.Errorf("got %s", r)
		}
	})

	t.Run("round trips", func(t *testing.T) {
		lab.Full(t)
		relay := h.Relay(t, time.Second)
		session := relay.MCP(t, lab.SSHRoot)
		for name, args := range map[string]lab.Args{"container_list": nil, "container_info": {"container": "docker-web"}, "log_search": {"container": "docker-tty"}} {
			// The first call connects, and the count is exact only while the host answers quickly.
			lab.Eventually(t, func() error {
				if trips := relay.Trips(func() { session.Call(t, name, args) }); trips > 3 {
					return fmt.Errorf("%s took %d", name, trips)
				}
				return nil
			})
		}
	})

	t.Run("behind a proxy", func(t *testing.T) {
		h.Write(t, "/etc/nginx/conf.d/docker.conf", `server { listen 127.0.0.1:2375; location /containers/ { limit_except GET { deny all; } proxy_pass http://unix:/run/docker.sock; } }
			server { listen 127.0.0.1:2376; return 403; }`, 0o644)
		h.Run(t, "usermod -aG docker www-data; systemctl restart nginx")
		h.Configure(t, `container_sockets = ["tcp://127.0.0.1:2375", "tcp://127.0.0.1:2376"]`)
		defer h.Configure(t, "")
		lab.Each(t, lab.DiagWays, func(t *testing.T, way lab.Way) {
			if r := h.Call(t, way, "container_list"); len(lab.Rows[containerFacts](t, r)) != 5 || len(r.Gaps) != 1 || !strings.Contains(r.Gaps[0].Why, "refuses the request (403)") {
				t.Errorf("got %s", r)
			}
			if got := containerLines(t, h, way, "--container", "docker-framed"); !slices.Equal(got, logged) {
				t.Errorf("got %q", got)
			}
		})
	})

	t.Run("without curl", func(t *testing.T) {
		h.Run(t, "rm /usr/bin/curl")
		wantList(t, lab.SSHRoot, classic)
		if r := h.Call(t, lab.SSHRoot, "log_summary", "--container", "docker-long"); lab.Data[struct{ Lines int }](t, r).Lines != 5000 {
			t.Errorf("got %s", r)
		}
		h.Run(t, "rm /usr/bin/docker")
		if r := h.Call(t, lab.SSHRoot, "container_list"); r.Status != status.Partial || !strings.Contains(r.String(), "install curl") {
			t.Errorf("got %s", r)
		}
	})
}

func TestRootlessPodman(t *testing.T) {
	t.Parallel()
	h := lab.Up(t, lab.FullImage)
	h.Run(t, "echo diag:10000:1000 | tee /etc/subuid /etc/subgid; loginctl enable-linger diag; systemctl start user@$(id -u diag)")
	h.RunAs(t, lab.Diag, `cd /home/diag; export HOME=$PWD XDG_RUNTIME_DIR=/run/user/$(id -u)
		mkdir -p .config/containers; printf '[storage]\ndriver = "vfs"\n' >.config/containers/storage.conf
		tar -C /usr -c bin/busybox | podman import - busybox
		podman run --name mine --network none --log-driver k8s-file busybox /bin/busybox echo hello`)
	lab.Each(t, lab.Ways, func(t *testing.T, way lab.Way) {
		r := h.Call(t, way, "container_list")
		if rows := lab.Rows[containerFacts](t, r); len(rows) != 1 || rows[0].Name != "mine" || rows[0].Engine != "podman of diag" || rows[0].State != "exited" {
			t.Errorf("got %s", r)
		}
		if got := containerLines(t, h, way, "--container", "mine"); !slices.Equal(got, []string{"hello"}) {
			t.Errorf("got %q", got)
		}
	})
	const pause = "/run/user/*/libpod/tmp/pause.pid"
	pid := h.Run(t, "cat "+pause)
	h.Run(t, "kill -9 "+pid)
	h.Await(t, "! test -e /proc/"+pid)
	if r := h.Call(t, lab.LocalRoot, "container_list"); r.Status != status.Unavailable || h.Run(t, "cat "+pause) != pid {
		t.Errorf("with its pause process gone: got %s", r)
	}
	h.Run(t, "! test -e /run/libpod")
}
