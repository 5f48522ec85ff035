//go:build lab

package lab_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/auscult/auscult/test/lab"
)

func factsHolder(t *testing.T, h *lab.Host, way lab.Way) {
	pid := h.Run(t, "systemctl show -P MainPID holder")
	p := lab.Data[struct {
		User, Origin, Program, Command string
		Started                        time.Time
		Ancestors                      []struct{ PID int }
		Memory                         struct{ Resident, Virtual int }
		Usage                          struct {
			Memory struct{ Limit int }
			Files  struct{ Used, Limit int } `json:"open_files"`
		}
		Files, Locks []struct{ Path string }
	}](t, h.Call(t, way, "process_info", "--pid", pid))
	if len(p.Files) == 0 || len(p.Locks) != 1 || len(p.Ancestors) != 1 {
		t.Fatalf("got %+v", p)
	}
	factsSame(t, []string{
		fmt.Sprintf("%s %d %d %d %s", p.User, p.Ancestors[0].PID, p.Memory.Resident>>10, p.Memory.Virtual>>10, p.Command),
		fmt.Sprint(p.Started.Unix()), p.Origin, p.Program, p.Files[0].Path, p.Locks[0].Path,
		fmt.Sprint(p.Usage.Files.Used), fmt.Sprint(p.Usage.Files.Limit), fmt.Sprint(p.Usage.Memory.Limit),
	}, h.Run(t, "p="+pid+`
		ps -o user=,ppid=,rss=,vsz=,args= $p; date +%s -d "$(ps -o lstart= $p)"; echo unit $(ps -o unit= $p)
		readlink /proc/$p/exe /proc/$p/fd/3; lslocks -no PATH -p $p
		ls /proc/$p/fd | wc -l; prlimit -p $p --nofile --noheadings -o SOFT; systemctl show -P MemoryMax holder`))
}

func factsFind(t *testing.T, h *lab.Host, way lab.Way) {
	want := h.Run(t, `find /srv/tree -mindepth 1 -printf '%M %u %g %s %Ts %P %l\n'`)
	for _, sort := range []string{"name", "size", "time"} {
		got := factsRows(t, h.Call(t, way, "file_list", "--path", "/srv/tree", "--depth", "2", "--sort", sort), func(f struct {
			Mode, Owner, Group, Name, Target string
			Size                             int64
			Modified                         time.Time
		}) string {
			return strings.TrimSpace(fmt.Sprintln(f.Mode, f.Owner, f.Group, f.Size, f.Modified.Unix(), f.Name, f.Target))
		})
		factsSame(t, got, want)
	}
}

func factsHardware(t *testing.T, h *lab.Host, way lab.Way) {
	hw := lab.Data[struct {
		Hardware struct {
			Model                   string `json:"cpu_model"`
			Sockets, Cores, Threads int
			Virtualisation          string
		}
	}](t, h.Call(t, way, "system_info", "--section", "hardware")).Hardware
	factsSame(t, []string{fmt.Sprint(hw.Sockets), fmt.Sprint(hw.Cores), fmt.Sprint(hw.Threads), hw.Virtualisation},
		h.Run(t, `for c in socket core cpu; do lscpu -p=$c | grep -v '^#' | sort -u | wc -l; done; systemd-detect-virt --vm || true`))
	if lscpu := h.Run(t, "lscpu"); strings.Contains(lscpu, "x86_64") && (hw.Model == "" || !strings.Contains(lscpu, hw.Model)) {
		t.Errorf("the CPU is %q; lscpu says\n%s", hw.Model, lscpu)
	}
	factsLsblk(t, h, way)
}

func factsLsblk(t *testing.T, h *lab.Host, way lab.Way) (states map[string]string) {
	var got []string
	states = map[string]string{}
	for _, d := range lab.Data[struct {
		Devices struct {
			Rows []struct {
				Device, Kind, State string
				Size                int64
			}
		}
	}](t, h.Call(t, way, "disk_usage", "--section", "devices")).Devices.Rows {
		got, states[d.Device] = append(got, fmt.Sprintf("%s %s %d", d.Device, d.Kind, d.Size)), d.State
	}
	factsSame(t, got, h.Run(t, `lsblk -abnro NAME,TYPE,SIZE | awk '$3 > 0' | sort -u`))
	return states
}
