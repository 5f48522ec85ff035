package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"time"

	"github.com/auscult/auscult/internal/audit"
	"github.com/auscult/auscult/test/lab"
)

// consoleServer is a real auscult-server, with its first administrator signed in.
type consoleServer struct {
	cmd       *exec.Cmd
	client    http.Client
	url, csrf string
}

func startConsole(ctx context.Context, fleet *lab.Fleet, hosts int) (*consoleServer, error) {
	program, err := lab.Build("./cmd/auscult-server")
	if err != nil {
		return nil, err
	}
	dir := filepath.Join(fleet.Scratch, fmt.Sprint("console", hosts))
	settings := []byte("[audit]\nmax_mib = 4096\n")
	for _, name := range lab.Names("node", hosts) {
		settings = fmt.Appendf(settings, "\n[hosts.%s]\ngroups = [\"web\"]\n", name)
	}
	if err := errors.Join(fillAudit(ctx, filepath.Join(dir, "auscult"), hosts), os.WriteFile(dir+"/config.toml", settings, 0o600)); err != nil {
		return nil, err
	}
	return serveConsole(ctx, program, append(fleet.Environ(), "XDG_STATE_HOME="+dir), "--config", dir+"/config.toml", "--ssh-config", fleet.SSHConfig)
}

func serveConsole(ctx context.Context, program string, env []string, flags ...string) (*consoleServer, error) {
	s := &consoleServer{cmd: exec.Command(program, append(flags, "--listen", "127.0.0.1:0", "--log-level", "error")...)}
	s.cmd.Env, s.cmd.Stderr = env, os.Stderr
	out, err := s.cmd.StdoutPipe()
	if err == nil {
		err = s.cmd.Start()
	}
	if err != nil {
		return nil, err
	}
	if err := s.signIn(ctx, out); err != nil {
		s.stop()
		return nil, err
	}
	return s, nil
}

func (s *consoleServer) stop() {
	_ = s.cmd.Process.Signal(os.Interrupt)
	_ = s.cmd.Wait()
}

// reload returns once the configuration's file is in force.
func (s *consoleServer) reload(ctx context.Context) error {
	err := s.cmd.Process.Signal(syscall.SIGHUP)
	for start := time.Now(); err == nil && time.Since(start) < time.Minute; time.Sleep(10 * time.Millisecond) {
		var page string
		if page, err = s.ask(ctx, "/settings/policy", nil); !strings.Contains(page, "differs from the policy in force") {
			return err
		}
	}
	return errors.Join(errors.New("the server did not take up its configuration"), err)
}

func (s *consoleServer) signIn(ctx context.Context, printed io.Reader) error {
	var token string
	for lines := bufio.NewScanner(printed); token == "" && lines.Scan(); {
		s.url, token, _ = strings.Cut(lines.Text(), "/welcome#")
	}
	s.client.Jar, _ = cookiejar.New(nil) // it never fails
	const password = "only for this benchmark"
	for _, path := range []string{"/welcome", "/signin"} {
		if _, err := s.ask(ctx, path, url.Values{"token": {token}, "name": {"bench"}, "password": {password}, "again": {password}}); err != nil {
			return err
		}
	}
	page, err := s.ask(ctx, "/account", nil)
	if err == nil {
		s.csrf = regexp.MustCompile(`name="csrf" content="(.*?)"`).FindStringSubmatch(page)[1]
	}
	return err
}

// ask is a POST if there is a form.
func (s *consoleServer) ask(ctx context.Context, path string, form url.Values) (string, error) {
	method := http.MethodGet
	if form != nil {
		method = http.MethodPost
		form.Set("csrf", s.csrf)
	}
	req, err := http.NewRequestWithContext(ctx, method, s.url+path, strings.NewReader(form.Encode()))
	if err != nil {
		return "", err
	}
	req.Header = http.Header{"Content-Type": {"application/x-www-form-urlencoded"}, "Auscult-Fetch": {"yes"}}
	resp, err := s.client.Do(req)
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	if resp.StatusCode >= http.StatusMultipleChoices {
		return "", fmt.Errorf("%s: %s: %.300s", path, resp.Status, body)
	}
	return string(body), err
}

// until repeats a request until its answer has the text, and says how long that took from start.
func (s *consoleServer) until(ctx context.Context, start time.Time, path, expression string) (time.Duration, error) {
	for want := regexp.MustCompile(expression); time.Since(start) < 10*time.Minute; time.Sleep(100 * time.Millisecond) {
		if page, err := s.ask(ctx, path, nil); err != nil || want.MatchString(page) {
			return time.Since(start).Round(10 * time.Millisecond), err
		}
	}
	return 0, fmt.Errorf("%s never had %s", path, expression)
}

// warm does, and times, the work that the pages leave to the background.
func (s *consoleServer) warm(ctx context.Context, hosts int) (string, error) {
	var failures []error
	wait := func(start time.Time, path, expression string) time.Duration {
		took, err := s.until(ctx, start, path, expression)
		failures = append(failures, err)
		return took
	}
	post := func(path string) time.Time {
		start := time.Now()
		_, err := s.ask(ctx, path, url.Values{})
		failures = append(failures, err)
		return start
	}
	indexed := wait(time.Now(), "/history", `data-indexed="true"`)
	verified := wait(post("/history/verify"), "/history/chain", "chain intact")
	start := post("/fleet/check")
	first, last := wait(start, "/fleet/rows", "<time"), wait(start, "/fleet/rows", `data-every="10"`)
	unseen, err := s.ask(ctx, "/fleet/rows?state=unseen", nil)
	return fmt.Sprintf("- %d hosts, in the background: History's index took %s, and the check of the chain %s. Fleet had its first answer after %s and its last after %s; %d hosts were not seen, and %d never answer.",
		hosts, indexed, verified, first, last, strings.Count(unseen, "data-row"), (hosts+mutePer-1)/mutePer), errors.Join(append(failures, err)...)
}

// fillAudit writes thirty days of calls, each as its two records.
func fillAudit(ctx context.Context, dir string, hosts int) error {
	const month, batch = 30 * 24 * time.Hour, 1000
	log, random, calls := audit.Open(dir), rand.New(rand.NewPCG(1, 2)), hosts*recordsPerHost/2
	tools := []string{"diagnose", "log_search", "process_list", "system_info", "disk_usage"}
	begin := time.Now().Add(-month)
	var records []audit.Record
	for n := range calls {
		host := fmt.Sprint("node", 1+random.IntN(hosts))
		r := audit.Record{
			Time: begin.Add(month / time.Duration(calls) * time.Duration(n)), Kind: audit.Attempt, Call: fmt.Sprintf("%016X", random.Uint64()),
			User: fmt.Sprint("user", random.IntN(20)), Door: "http", Tool: tools[random.IntN(len(tools))], Host: host, Identity: host,
			Args: []audit.Arg{{Name: "host", Value: host}}, Decision: "allow", Rule: "role viewer; profile standard",
		}
		records = append(records, r)
		r.Kind, r.Status, r.Duration, r.OutputHash = audit.Outcome, "ok", time.Duration(random.IntN(1e9)), fmt.Sprintf("%064x", random.Uint64())
		r.Excerpt = fmt.Sprintf(`%s: 1 warning (41 checks, 0.3 s)\nwarning  worker-%d.service restarted %d times\n  log  upstream timed out after %d ms`,
			host, random.IntN(100), random.IntN(50), random.IntN(5000))
		switch random.IntN(20) {
		case 0:
			r.Status, r.Excerpt = "timeout", "no answer within 15s"
		case 1:
			r.Excerpt += `\n  log  write failed: No space left on device`
		}
		if records = append(records, r); len(records) == batch || n == calls-1 {
			if _, err := log.Append(ctx, records...); err != nil {
				return errors.Join(err, log.Close())
			}
			records = nil
		}
	}
	return log.Close()
}
