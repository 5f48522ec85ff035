package shell

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/auscult/auscult/internal/engine/internal/link"
)

// started runs a script that prints its pid first, and returns once it has.
func started(ctx context.Context, t *testing.T, h *Host, script string) (*reply, int) {
	t.Helper()
	// The padding pushes the pid past what a reply holds back in case it is the end mark.
	r, err := h.send(ctx, "run", "sh", "-c", `printf '%-64s' $$; `+script)
	if err != nil {
		t.Fatal(err)
	}
	first := make([]byte, 16)
	if _, err := io.ReadFull(r, first); err != nil {
		t.Fatal(err)
	}
	pid, err := strconv.Atoi(strings.TrimSpace(string(first)))
	if err != nil {
		t.Fatal(err)
	}
	return r, pid
}

func awaitEnd(t *testing.T, pid int) {
	t.Helper()
	for end := time.Now().Add(time.Minute); time.Now().Before(end); time.Sleep(10 * time.Millisecond) {
		if stat, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat"); err != nil || bytes.Contains(stat, []byte(") Z ")) {
			return
		}
	}
	t.Errorf("process %d still runs", pid)
}

func TestAStuckRequestHoldsUpNoOther(t *testing.T) {
	h := here(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	first, firstPID := started(ctx, t, h, "exec sleep 600")
	_, secondPID := started(ctx, t, h, "exec sleep 600")
	var wg sync.WaitGroup
	for range 10 {
		wg.Go(func() {
			if files, err := h.Read(t.Context(), "/proc/uptime"); err != nil || len(files[0].Data) == 0 {
				t.Error(files, err)
			}
		})
	}
	wg.Wait()
	cancel()
	if _, err := io.ReadAll(first); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	awaitEnd(t, firstPID)
	awaitEnd(t, secondPID)
	if _, err := h.Read(t.Context(), "/proc/uptime"); err != nil {
		t.Errorf("after cancelling: %v", err)
	}
}

func TestClosingAReplyEndsItsProgram(t *testing.T) {
	r, pid := started(t.Context(), t, here(t), "exec yes")
	_ = r.Close()
	awaitEnd(t, pid)
}

func TestADeadStreamIsReplaced(t *testing.T) {
	h := here(t)
	r, _ := started(t.Context(), t, h, "kill -9 0")
	if _, err := io.ReadAll(r); !errors.Is(err, link.ErrLost) {
		t.Errorf("got %v", err)
	}
	if _, err := h.Read(t.Context(), "/proc/uptime"); err != nil {
		t.Error(err)
	}
}

func TestAProgramInheritsNothingOfOurs(t *testing.T) {
	t.Setenv("SECRET", "hunter2")
	res, err := here(t).ask(t.Context(), "run", "env")
	if err != nil || bytes.Contains(res.output, []byte("hunter2")) || !bytes.Contains(res.output, []byte("LC_ALL=C\n")) {
		t.Errorf("%s%v", res.output, err)
	}
}

func FuzzReplies(f *testing.F) {
	f.Add([]byte("B\x00/a\x00/e\x00\x00xNONCEyxNONCEydataxNONCEyN/b\x00S81a4 0 0 1 8 1 2 3 -4NONCE/cNONCE'/c' -> 'd'NONCE\n"), "head: can't stat '/a': Permission denied")
	f.Add([]byte("1 (sh) S 1 1 1\n1.%N\nUid:\t0\t0\nroot\n\x00KernelPageSize: 4 kB\x00TZif"), ": : ''")
	f.Fuzz(func(_ *testing.T, output []byte, stderr string) {
		records, _ := parseRecords(result{output: output, sep: []byte("NONCE")})
		records, _ = withComplaints(records, "read", parseComplaints(stderr))
		for _, r := range records {
			r.info()
		}
		_, _ = parseHello(output, time.Time{})
	})
}

func TestAProbeBehindASlowRequestIsSentOnce(t *testing.T) {
	h, dir := here(t), t.TempDir()
	slow, _ := started(t.Context(), t, h, "until [ -e "+dir+"/sent ]; do sleep 0.05; done")
	probe, err := h.sendOnce(t.Context(), "run", "sh", "-c", "echo >>"+dir+"/sent")
	if err != nil {
		t.Fatal(err)
	}
	for _, r := range []*reply{probe, slow} {
		if _, err := io.ReadAll(r); err != nil {
			t.Fatal(err)
		}
	}
	// A copy left on the slow stream would run before this.
	slow.stream.send(t.Context(), "ping", nil).discard(time.Minute)
	if sent, err := os.ReadFile(dir + "/sent"); len(sent) != 1 {
		t.Errorf("sent %d times: %v", len(sent), err)
	}
}
