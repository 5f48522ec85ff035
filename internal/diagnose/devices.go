package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/measure"
)

func deviceRules() []Rule {
	return []Rule{
		{"disk.errors", "The kernel has logged I/O errors of a disk, or damage to a file system, in the last hour.", diskErrors},
		{"raid.degraded", "A software RAID array lacks a member, or is inactive.", degradedArrays},
		{"disk.saturated", "A disk is busy 90% of the time, and requests wait 20 ms or more or tasks stall on I/O. Without a lasting stall it is info.", saturatedDisks},
		{"cpu.steal", "The hypervisor withholds 20% or more of the CPU time, over a second.", stolenTime},
	}
}

// kernelSaid lists the kernel's lines of the last while, or of the period asked about, that pass a test.
func (f *Facts) kernelSaid(while time.Duration, test func(text string) bool) (found []Line) {
	for _, l := range f.kernelLines() {
		if test(l.Text) && (f.past() || f.Now.Sub(l.Time) <= while) {
			found = append(found, l)
		}
	}
	return found
}

func last[T any](things []T, most int) []T { return things[max(len(things)-most, 0):] }

// failingDevice names the device in a message of the block layer or of a file system, or is "".
func failingDevice(text string) string {
	for _, mark := range []string{"error, dev ", "I/O error on dev ", "I/O error on device ", "-fs error (device ", "BTRFS error (device ", "BTRFS: error (device ", "XFS ("} {
		_, rest, found := strings.Cut(text, mark)
		if !found || mark == "XFS (" && !containsAny(rest, "I/O error", "I/O Error", "orruption", "hut down") {
			continue
		}
		name := rest[:strings.IndexAny(rest+" ", " ,):")]
		// Empty drives, images being detached and commands that a disk lacks fail harmlessly.
		if !hasAnyPrefix(name, "fd", "sr", "loop", "nbd") && !containsAny(text, "not supported", "DISCARD", "WRITE_ZEROES") {
			return name
		}
	}
	return ""
}

func hasAnyPrefix(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

// partOf reports whether a device is a disk or one of its partitions: sda1 of sda, nvme0n1p2 of nvme0n1.
func partOf(device, disk string) bool {
	rest, ok := strings.CutPrefix(device, disk)
	if numbered := disk != "" && disk[len(disk)-1] <= '9'; numbered && rest != "" {
		rest, numbered = strings.CutPrefix(rest, "p")
		ok = ok && numbered
	}
	return ok && strings.Trim(rest, "0123456789") == ""
}

func (f *Facts) mountsOn(disk string) (paths []string) {
	mounts, _ := f.Mounts()
	for _, m := range mounts {
		if partOf(strings.TrimPrefix(m.Source, "/dev/"), disk) {
			paths = append(paths, m.Path)
		}
	}
	return paths
}

func diskErrors(f *Facts) (found []Finding) {
	lines := f.kernelSaid(time.Hour, func(text string) bool { return failingDevice(text) != "" })
	var devices []string
	for _, l := range lines {
		devices = append(devices, failingDevice(l.Text))
	}
	slices.Sort(devices)
	for _, device := range slices.Compact(devices) {
		if len(found) > 0 && partOf(device, found[len(found)-1].Culprit) {
			continue
		}
		own := slices.DeleteFunc(slices.Clone(lines), func(l Line) bool { return !partOf(failingDevice(l.Text), device) })
		n := &Finding{Severity: Critical, Culprit: device, about: subject("device " + device), at: own[0].Time}
		n.Title = fmt.Sprintf("disk %s has errors: the kernel logged %s since %s", device, measure.Count(len(own), "error", "errors"), f.clock(n.at))
		n.quote(own[0]).quote(last(own[1:], 1)...)
		mounts := f.mountsOn(device)
		for _, mount := range mounts {
			n.breaks = append(n.breaks, mountSubject(mount))
		}
		if len(mounts) > 0 {
			n.note("holds", "%s", some(mounts, 4))
		}
		n.Remedy = "save what it holds, check it (smartctl, fsck once unmounted), and replace it if it is failing"
		n.call("log_search", "kernel", "true", "match", device).call("disk_usage", "section", "devices")
		var effects []Finding
		for _, t := range f.troubles() {
			if l, ok := t.said(errIO); ok {
				effects = append(effects, f.victim(n, t, l, "an I/O error, likely from "+device))
			}
		}
		found = append(append(found, *n), effects...)
	}
	return found
}

func degradedArrays(f *Facts) (found []Finding) {
	mdstat, _ := f.File("/proc/mdstat")
	for _, r := range linux.ParseMdstat(mdstat) {
		// The container of a firmware RAID is never active.
		if !r.Degraded() && !r.Broken && (r.Active || strings.Contains(string(mdstat), "external:")) {
			continue
		}
		n := &Finding{Severity: Critical, Culprit: r.Name, about: subject("raid " + r.Name), Remedy: "replace the missing member and add it with mdadm; until then another failure may lose data"}
		n.Title = fmt.Sprintf("RAID array %s is degraded: %d of %d members work", r.Name, r.Working, r.Wanted)
		if r.Broken {
			n.Title, n.Remedy = "RAID array "+r.Name+" is broken: it cannot do without a member that failed", "save what can still be read, and restore it on working disks"
		} else if !r.Active {
			n.Severity, n.Title, n.Remedy = Warning, "RAID array "+r.Name+" is inactive", "find its missing members, and assemble it with mdadm"
		}
		n.note("members", "%s of %s (/proc/mdstat)", cmp.Or(r.Level, "an array"), some(r.Members, 8))
		if len(r.Faulty) > 0 {
			n.Title += ", and " + some(r.Faulty, 4) + " has failed"
		}
		if strings.HasPrefix(r.Progress, "recovery") && !r.Broken {
			n.note("progress", "%s", r.Progress)
			n.Severity, n.Remedy = Warning, "let the rebuild finish; until then another failure may lose data"
		}
		found = append(found, *n.call("disk_usage", "section", "devices"))
	}
	return found
}

// load is what a disk did in a window.
type load struct {
	name                   string
	busy, wait, queue, ops float64 // percent, milliseconds, requests, requests a second
	read, written          float64
}

func loadsIn(c Change) (all []load) {
	before := map[string]linux.DiskStat{}
	for _, d := range linux.ParseDiskstats(c.Before) {
		before[d.Name] = d
	}
	for _, d := range linux.ParseDiskstats(c.After) {
		b, seen := before[d.Name]
		if !seen || c.Window <= 0 || hasAnyPrefix(d.Name, "loop", "ram", "zram", "sr") {
			continue
		}
		rate := func(n int64) float64 { return float64(max(n, 0)) / c.Window.Seconds() }
		l := load{
			name: d.Name, busy: min(rate(d.BusyMS-b.BusyMS)/10, 100), queue: rate(d.WeightyMS-b.WeightyMS) / 1000,
			ops: rate(d.Reads + d.Writes - b.Reads - b.Writes), read: rate(d.ReadBytes - b.ReadBytes), written: rate(d.WrittenBytes - b.WrittenBytes),
		}
		if l.ops > 0 {
			l.wait = rate(d.WaitMS-b.WaitMS) / l.ops
		}
		all = append(all, l)
	}
	return all
}

func saturatedDisks(f *Facts) []Finding {
	const diskstats, busy, slow, stalled = "/proc/diskstats", 90, 20, 20
	activity, _ := f.Activity()
	// In a container these are the whole machine's figures.
	if !slices.ContainsFunc(loadsIn(activity.Counters[diskstats]), func(l load) bool { return l.busy >= busy/2 }) || f.inContainer() {
		return nil
	}
	v, _ := f.Vitals()
	var stall linux.Stall
	if v.Pressure != nil {
		stall = v.Pressure.IO.Some
	}
	changes, _ := f.Trend(diskstats)
	movers, _ := f.Trend("/proc/*/io")
	var worst load
	for _, c := range changes {
		for _, l := range loadsIn(c) {
			// A disk that serves many requests at once can be always busy and far from its limit.
			if l.busy >= busy && (l.wait >= slow || stall.Avg10 >= stalled) && (worst.name == "" || l.wait > worst.wait && !partOf(l.name, worst.name)) {
				worst = l
			}
		}
	}
	if worst.name == "" {
		return nil
	}
	n := &Finding{Severity: Info, Culprit: worst.name, about: "io", because: []subject{memorySubject}}
	if stall.Avg10 >= stalled || v.Pressure == nil && worst.wait >= 2*slow {
		n.Severity = Warning
	}
	n.Title = fmt.Sprintf("disk %s is saturated: %.0f%% busy, and a request waits %.0f ms", worst.name, worst.busy, worst.wait)
	n.note("disk", "%s read and %s written, %.0f requests a second, %.1f in its queue (%s)", measure.Rate(worst.read), measure.Rate(worst.written), worst.ops, worst.queue, diskstats)
	if v.Pressure != nil {
		n.note("pressure", "tasks stalled on I/O %.0f%% of the last 10 seconds, and %.0f%% of the last minute", stall.Avg10, stall.Avg60)
	}
	n.Remedy = "slow or move the work that causes it (IOWriteBandwidthMax, ionice), or use a faster disk"
	if pid, rate := busiest(movers); rate > 0 {
		p := f.process(pid)
		n.Culprit, n.Title = owner(p), n.Title+"; likely from "+who(p)
		n.note("busiest", "%s moves %s", who(p), measure.Rate(rate)).command(p).concerns = []subject{unitSubject(owner(p))}
	}
	return []Finding{*n.call("process_list", "sort", "io").call("disk_usage", "section", "io")}
}

func busiest(changes []Change) (pid int, most float64) {
	for _, c := range changes {
		rate := c.Rate(func(data []byte) int64 { io, _ := linux.ParseProcessIO(data); return io.Read + io.Written })
		// PID 1 is credited with all that its children did, when they end.
		if id, _ := linux.SplitProcPath(c.Path); rate > most && id != 1 {
			pid, most = id, rate
		}
	}
	return pid, most
}

func stolenTime(f *Facts) []Finding {
	const stat, much = "/proc/stat", 20
	share := func(c Change) float64 {
		before, ok := linux.ParseStat(c.Before)
		after, _ := linux.ParseStat(c.After)
		if spent := after.CPU.Since(before.CPU); ok && spent.Total() > 0 {
			return 100 * float64(spent.Steal) / float64(spent.Total())
		}
		return 0
	}
	activity, _ := f.Activity()
	if share(activity.Counters[stat]) < much/2 || f.inContainer() {
		return nil
	}
	changes, _ := f.Trend(stat)
	if len(changes) == 0 || share(changes[0]) < much {
		return nil
	}
	n := &Finding{Severity: Warning, Culprit: "hypervisor", about: "steal", Title: fmt.Sprintf("the hypervisor steals %.0f%% of the CPU time", share(changes[0]))}
	n.note("steal", "%.0f%% and then %.0f%% in two samples (%s)", share(activity.Counters[stat]), share(changes[0]), stat)
	n.Remedy = "the machine below is crowded, or a burstable instance is out of credits; move or resize this one"
	return []Finding{*n.call("system_info", "section", "activity")}
}
