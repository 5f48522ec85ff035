package lab

import (
	"bytes"
	"encoding/json"
	"errors"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/auscult/auscult/internal/tool"
)

// Output is how a command ended.
type Output struct {
	Stdout, Stderr string
	Exit           int
}

// Finish runs a command to its end. Only one that cannot start fails the test.
func Finish(t testing.TB, cmd *exec.Cmd) Output {
	if cmd.Err != nil {
		t.Fatal(cmd.Err)
	}
	t.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); !errors.As(err, new(*exec.ExitError)) {
		check(t, err)
	}
	return Output{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// CLI runs a subcommand as a person would.
func (h *Host) CLI(t testing.TB, way Way, args ...string) Output {
	t.Helper()
	return Finish(t, h.Auscult(way, args...))
}

// Result is one host's answer, with its data still to be decoded.
type Result struct {
	tool.Result
	Data json.RawMessage `json:"data"`
}

// String is the result as JSON, for a test's messages.
func (r Result) String() string {
	text, _ := json.Marshal(r)
	return string(text)
}

// Call runs a tool, such as "log_search", through the CLI with --json. It returns the result whatever its status.
func (h *Host) Call(t testing.TB, way Way, name string, flags ...string) Result {
	t.Helper()
	return h.CLI(t, way, slices.Concat([]string{strings.ReplaceAll(name, "_", "-"), "--json"}, flags)...).Result(t)
}

// Results decodes the envelope that --json printed.
func (o Output) Results(t testing.TB) []Result {
	t.Helper()
	var answer struct{ Results []Result }
	if err := json.Unmarshal([]byte(o.Stdout), &answer); err != nil {
		t.Fatalf("no envelope (%v); exit status %d\n%s%s", err, o.Exit, o.Stdout, o.Stderr)
	}
	return answer.Results
}

// Result is Results for a call on one host.
func (o Output) Result(t testing.TB) Result {
	t.Helper()
	results := o.Results(t)
	if len(results) != 1 {
		t.Fatalf("want one result, got %s", o.Stdout)
	}
	return results[0]
}

// Data decodes a result's data. It fails the test unless the status is ok or partial.
func Data[T any](t testing.TB, r Result) T {
	t.Helper()
	if !r.Status.Answered() {
		t.Fatalf("not answered: %s", r)
	}
	var data T
	check(t, json.Unmarshal(r.Data, &data))
	return data
}

// Rows is Data for the rows of a list.
func Rows[R any](t testing.TB, r Result) []R {
	t.Helper()
	return Data[tool.Table[R]](t, r).Rows
}
