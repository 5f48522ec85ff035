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

func factsLsblk(t *testing.T, h *lab.Host, way lab.Way) {
	var got []string
	for _, d := range lab.Data[struct {
		Devices struct {
			Rows []struct {
				Device, Kind string
				Size         int64
			}
		}
	}](t, h.Call(t, way, "disk_usage", "--section", "devices")).Devices.Rows {
		got = append(got, fmt.Sprintf("%s %s %d", d.Device, d.Kind, d.Size))
	}
	factsSame(t, got, h.Run(t, `lsblk -abnro NAME,TYPE,SIZE | awk '$3 > 0' | sort -u`))
}

func TestFactsReachIntoContainers(t *testing.T) {
	h := lab.Up(t, lab.FullImage)
	h.Run(t, `systemctl start docker
		mkdir -p /tmp/image && cp $(command -v busybox) /usr/local/bin/auscult /tmp/image
		tar -C /tmp/image -c . | docker import - tiny
		docker run -d --name shop -p 8080:81 tiny /busybox httpd -f -p 81`)
	pid := h.Run(t, "docker inspect -f '{{.State.Pid}}' shop")
	h.Await(t, "nsenter -t "+pid+" -n ss -Hlnt | grep :81")
	lab.Each(t, lab.RootWays, func(t *testing.T, way lab.Way) {
		got := factsRows(t, h.Call(t, way, "socket_list"), func(s factsSocket) string {
			if s.Network == "" {
				return ""
			}
			return fmt.Sprintf("%s %s %d", s.Container, s.Local[strings.LastIndexByte(s.Local, ':'):], s.PID)
		})
		factsSame(t, got, "shop :81 "+pid)

		type forwarded struct {
			Container string
			Inside    int `json:"to_port"`
		}
		r := h.Call(t, way, "socket_list", "--port", "8080")
		if got := lab.Data[struct{ Published []forwarded }](t, r).Published; len(got) != 1 || got[0] != (forwarded{"shop", 81}) {
			t.Errorf("port 8080: %s", r)
		}
		if r := h.Call(t, way, "process_info", "--pid", pid); lab.Data[struct{ Origin string }](t, r).Origin != "container shop" {
			t.Errorf("the container's process: %s", r)
		}
	})
	// With no other network namespace in view, only its process's cgroup shows that a socket is a container's.
	h.Run(t, "docker rm -f shop; docker run -d --name shop --network host tiny /busybox httpd -f -p 81")
	h.Await(t, "ss -Hlnt | grep :81")
	lab.Each(t, lab.RootWays, func(t *testing.T, way lab.Way) {
		factsSame(t, factsRows(t, h.Call(t, way, "socket_list"), func(s factsSocket) string { return s.Container }), "shop")
	})
	if inside := h.Run(t, "docker exec -e HOME=/tmp shop /auscult process-list --sort memory"); !strings.Contains(inside, "runs in a container (docker)") {
		t.Errorf("local does not say that it is a container:\n%s", inside)
	}
}

// The kernel that users run: cgroup v2, kernel threads, DMI and a disk of its own.
func TestFactsOnAKernelOfItsOwn(t *testing.T) {
	h := lab.Up(t, lab.VMImage)
	h.Run(t, `systemd-run -q --unit held -p MemoryMax=64M -p CPUQuota=20% -p TasksMax=9 sleep 1d
		mount -o remount,hidepid=2 /proc`)
	lab.Each(t, lab.RootWays, func(t *testing.T, way lab.Way) {
		u := lab.Data[struct {
			Usage struct {
				Memory, Tasks struct{ Used, Limit int }
				CPU           struct{ Quota int }
			}
		}](t, h.Call(t, way, "service_status", "--unit", "held")).Usage
		factsSame(t, []string{fmt.Sprint(u.Memory.Limit), fmt.Sprint(u.Tasks.Used), fmt.Sprint(u.Tasks.Limit), fmt.Sprint(u.CPU.Quota*1000, " 100000")},
			h.Run(t, "cd /sys/fs/cgroup/system.slice/held.service; cat memory.max pids.current pids.max cpu.max"))
		s := lab.Data[struct {
			Container string
			Hardware  struct{ Machine string }
		}](t, h.Call(t, way, "system_info", "--section", "hardware"))
		factsSame(t, []string{s.Container + s.Hardware.Machine}, h.Run(t, "echo $(cd /sys/class/dmi/id; cat sys_vendor product_name)"))
		factsLsblk(t, h, way)
		h.Call(t, way, "socket_list")
	})
	if loaded := h.Run(t, "grep _diag /proc/modules || true"); loaded != "" {
		t.Errorf("looking loaded %s", loaded)
	}
	if r := h.Call(t, lab.SSHDiag, "process_list", "--sort", "memory"); !strings.Contains(fmt.Sprint(r.Gaps), "hidepid") {
		t.Errorf("under hidepid: %s", r)
	}
}
