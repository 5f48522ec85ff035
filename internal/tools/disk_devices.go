package tools

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"math"
	"slices"
	"strings"

	"github.com/auscult/auscult/internal/collect"
	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/measure"
	"github.com/auscult/auscult/internal/status"
	"github.com/auscult/auscult/internal/tool"
)

const devicesShown = 60

type devicesView struct {
	Total int `json:"total"`
	// Rows has each device after the first one that it is built on, and the trees with a state first.
	Rows []blockRow `json:"rows"`
}

type blockRow struct {
	Device string        `json:"device" fleet:"key"`
	Kernel string        `json:"kernel,omitempty"`
	On     []string      `json:"on,omitempty"`
	Kind   string        `json:"kind"`
	Size   measure.Bytes `json:"size"`
	Mount  string        `json:"mount,omitempty"`
	Model  string        `json:"model,omitempty"`
	State  string        `json:"state,omitempty"`
}

type ioView struct {
	Window measure.Seconds `json:"window" fleet:"-"`
	Total  int             `json:"total"`
	Rows   []ioRow         `json:"rows"`
}

type ioRow struct {
	Device string          `json:"device"`
	Busy   measure.Percent `json:"busy"`
	Read   measure.Rate    `json:"read"`
	Write  measure.Rate    `json:"write"`
	IOPS   int             `json:"iops" fleet:"varies"`
	// Wait is the mean time of a request, and Queue their mean number.
	Wait  float64 `json:"wait_ms"`
	Queue float64 `json:"queue"`
}

func showDevices(ctx context.Context, h host.Host, mounts []linux.Mount) (*devicesView, error) {
	const mdstat, swaps = "/proc/mdstat", "/proc/swaps"
	devices, files, err := collect.BlockDevices(ctx, h, mdstat, swaps)
	if err != nil {
		return nil, err
	}
	mapped, err := mapperStates(ctx, h, devices)
	if unread := files[mdstat].Err; status.Of(unread) != status.NotFound {
		h.Missed("the state of RAID arrays", unread)
	}
	arrays := map[string]string{}
	for _, r := range linux.ParseMdstat(files[mdstat].Data) {
		if arrays[r.Name] = raidState(r); !r.Active { // it has no size, so /sys passed it over
			devices = append(devices, linux.BlockDevice{Name: r.Name, Kind: "raid", Parents: r.Members})
		}
	}
	mounts = linux.Storage(mounts)
	v := &devicesView{Total: len(devices)}
	for _, d := range deviceTree(devices, func(d linux.BlockDevice) bool { return arrays[d.Name] != "" || mapped[d.Label] != "" }) {
		row := blockRow{
			Device: cmp.Or(d.Label, d.Name), On: d.Parents, Kind: d.Kind, Size: measure.Bytes(d.Size), Model: d.Model,
			State: phrase(", ", arrays[d.Name], mapped[d.Label], map[bool]string{true: "read-only"}[d.ReadOnly]),
		}
		if d.Label != "" {
			row.Kernel = d.Name
		}
		// btrfs reports a device number of its own, so its source has to tell.
		if i := slices.IndexFunc(mounts, func(m linux.Mount) bool {
			return m.Device == d.Number || m.Source == "/dev/"+d.Name || m.Source == "/dev/mapper/"+d.Label
		}); i >= 0 {
			row.Mount = h.UnlessDenied(mounts[i].Path)
		} else if strings.Contains(files.Text(swaps), "\n/dev/"+d.Name+" ") {
			row.Mount = "swap"
		}
		if v.Rows = append(v.Rows, row); len(v.Rows) == devicesShown {
			break
		}
	}
	return v, err
}

// mapperStates runs dmsetup only where its kernel module is in use, since it would load it.
func mapperStates(ctx context.Context, h host.Host, devices []linux.BlockDevice) (map[string]string, error) {
	const what = "the state of LVM thin pools, snapshots and mirrors"
	self, err := h.Self(ctx)
	if err != nil || !slices.ContainsFunc(devices, func(d linux.BlockDevice) bool { return d.Label != "" }) {
		return nil, err
	}
	if self.UID != 0 {
		h.Missed(what, fs.ErrPermission)
		return nil, nil
	}
	out, err := h.Run(ctx, host.MapperStatus())
	h.Missed(what, err)
	return linux.ParseMapperStatus(out), nil
}

func raidState(r linux.RAID) string {
	state := "active"
	switch {
	case !r.Active:
		state = "inactive"
	case r.Broken:
		state = "broken"
	case r.Degraded():
		state = fmt.Sprintf("degraded, %d of %d members", r.Working, r.Wanted)
	case r.Wanted > 0:
		state = fmt.Sprintf("all %d members", r.Wanted)
	}
	return phrase(", ", state, labelled("failed:", few(r.Faulty)), r.Progress)
}

// deviceTree orders devices depth first. Where not all fit, those with a state to report come before the rest.
func deviceTree(devices []linux.BlockDevice, notable func(linux.BlockDevice) bool) []linux.BlockDevice {
	children, known := map[string][]linux.BlockDevice{}, map[string]bool{}
	for _, d := range devices {
		known[d.Name] = true
	}
	for _, d := range devices {
		parent := ""
		if slices.Sort(d.Parents); len(d.Parents) > 0 && known[d.Parents[0]] {
			parent = d.Parents[0]
		}
		children[parent] = append(children[parent], d)
	}
	var first, rest []linux.BlockDevice
	var descend func(name string)
	descend = func(name string) {
		below := children[name]
		delete(children, name)
		for _, d := range below {
			if len(devices) > devicesShown && notable(d) {
				first = append(first, d)
			} else {
				rest = append(rest, d)
			}
			descend(d.Name)
		}
	}
	descend("")
	return append(first, rest...)
}

func showIO(ctx context.Context, h host.Host) (*ioView, error) {
	const diskstats, shown = "/proc/diskstats", 20
	var (
		s     collect.Sample
		names collect.Files
	)
	err := collect.Together(func() (err error) {
		s, err = collect.Twice(ctx, h, collect.Window, diskstats)
		return err
	}, func() (err error) {
		names, err = collect.Read(ctx, h, "/sys/class/block/*/dm/name")
		return err
	})
	if err != nil {
		return nil, err
	}
	h.Missed("I/O rates", s.After[diskstats].Err)
	earlier := map[string]linux.DiskStat{}
	for _, d := range linux.ParseDiskstats(s.Before[diskstats].Data) {
		earlier[d.Name] = d
	}
	v := &ioView{Window: measure.Span(s.Window)}
	for _, d := range linux.ParseDiskstats(s.After[diskstats].Data) {
		b, seen := earlier[d.Name]
		if !seen || d.Reads+d.Writes+d.InFlight == 0 {
			continue
		}
		requests := s.Rate(b.Reads+b.Writes, d.Reads+d.Writes)
		row := ioRow{
			Device: cmp.Or(names.Text("/sys/class/block/"+d.Name+"/dm/name"), d.Name), IOPS: int(math.Round(requests)),
			Busy: min(measure.Share(s.Rate(b.BusyMS, d.BusyMS), 1000), 100), Queue: math.Round(s.Rate(b.WeightyMS, d.WeightyMS)/10) / 100,
			Read: measure.Rate(s.Rate(b.ReadBytes, d.ReadBytes)), Write: measure.Rate(s.Rate(b.WrittenBytes, d.WrittenBytes)),
		}
		if requests > 0 {
			row.Wait = math.Round(s.Rate(b.WaitMS, d.WaitMS)/requests*100) / 100
		}
		v.Rows = append(v.Rows, row)
	}
	slices.SortStableFunc(v.Rows, func(a, b ioRow) int { return cmp.Or(cmp.Compare(b.Busy, a.Busy), b.IOPS-a.IOPS) })
	v.Total, v.Rows = len(v.Rows), v.Rows[:min(len(v.Rows), shown)]
	return v, nil
}

func (v *devicesView) lay(p tool.Printer) {
	p.Section(tool.Plain, "devices", shownOf(len(v.Rows), v.Total, "block device", "block devices"), "")
	p.Fields(&v.Rows)
}

func (v *ioView) lay(p tool.Printer) {
	p.Section(tool.Plain, "io", shownOf(len(v.Rows), v.Total, "device", "devices")+" used since boot, busiest first, over "+v.Window.String(), "")
	p.Fields(&v.Rows)
}
