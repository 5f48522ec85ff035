package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/auscult/auscult/internal/collect"
	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/measure"
	"github.com/auscult/auscult/internal/status"
	"github.com/auscult/auscult/internal/tool"
)

// hardwareView leaves out serial numbers, which identify a machine and explain no fault.
type hardwareView struct {
	CPUModel       string      `json:"cpu_model"`
	Sockets        int         `json:"sockets"`
	Cores          int         `json:"cores"`
	Threads        int         `json:"threads"`
	NUMANodes      int         `json:"numa_nodes"`
	Machine        string      `json:"machine,omitempty"`
	Firmware       string      `json:"firmware,omitempty" mask:"version"`
	Virtualisation string      `json:"virtualisation"`
	Security       string      `json:"security"`
	Clock          clockView   `json:"clock"`
	PCI            []deviceRow `json:"pci,omitempty"`
	USB            []deviceRow `json:"usb,omitempty"`
}

type clockView struct {
	Daemon       string `json:"daemon,omitempty"`
	Source       string `json:"source,omitempty"`
	Synchronised *bool  `json:"synchronised,omitempty"`
	// Ahead is against the machine that Auscult runs on.
	Ahead measure.Seconds `json:"ahead,omitempty"`
}

// deviceRow stands for Count devices that are alike, the first of which is in Slot.
type deviceRow struct {
	Slot   string `json:"slot" fleet:"-"`
	Count  int    `json:"count"`
	ID     string `json:"id" fleet:"key"`
	Driver string `json:"driver,omitempty"`
	Class  string `json:"class,omitempty"`
	Name   string `json:"name,omitempty" fleet:"key"`
}

const (
	cpuTopology, numaNodes = "/sys/devices/system/cpu/cpu*/topology/", "/sys/devices/system/node/node*/cpulist"
	dmi                    = "/sys/class/dmi/id/"
	pciDevices, usbDevices = "/sys/bus/pci/devices/*/uevent", "/sys/bus/usb/devices/*/"
	selinux, apparmor      = "/sys/fs/selinux/enforce", "/sys/module/apparmor/parameters/enabled"
)

func showHardware(ctx context.Context, h host.Host) (*hardwareView, error) {
	var (
		files                collect.Files
		names, hypervisor    []byte
		namesErr, virtualErr error
		v                    hardwareView
	)
	err := collect.Together(func() (err error) {
		files, err = collect.Read(ctx, h, "/proc/cpuinfo", cpuTopology+"physical_package_id", cpuTopology+"thread_siblings_list", numaNodes,
			dmi+"sys_vendor", dmi+"product_name", dmi+"bios_vendor", dmi+"bios_version", dmi+"bios_date", selinux, apparmor,
			pciDevices, usbDevices+"idVendor", usbDevices+"idProduct", usbDevices+"manufacturer", usbDevices+"product")
		return err
	}, func() error {
		names, namesErr = h.Run(ctx, host.PCINames())
		return nil
	}, func() error {
		hypervisor, virtualErr = h.Run(ctx, host.Hypervisor())
		return nil
	}, func() (err error) {
		v.Clock, err = showClock(ctx, h)
		return err
	})
	if err != nil {
		return nil, err
	}
	values := func(glob string) (all []string) {
		for _, name := range matching(files, glob) {
			all = append(all, files.Text(name))
		}
		return all
	}
	distinct := func(all []string) int { return len(slices.Compact(slices.Sorted(slices.Values(all)))) }
	cpu, siblings := linux.ParseCPUInfo(files["/proc/cpuinfo"].Data), values(cpuTopology+"thread_siblings_list")
	v.CPUModel, v.NUMANodes = cpu.Model, len(values(numaNodes))
	v.Sockets, v.Cores, v.Threads = distinct(values(cpuTopology+"physical_package_id")), distinct(siblings), len(siblings)
	if v.Threads == 0 {
		h.Missed("CPU topology and devices", errors.New("/sys is not mounted"))
	}
	v.Machine = phrase(" ", files.Text(dmi+"sys_vendor"), files.Text(dmi+"product_name"))
	v.Firmware = phrase(" ", files.Text(dmi+"bios_vendor"), files.Text(dmi+"bios_version"), files.Text(dmi+"bios_date"))
	if v.Virtualisation = strings.TrimSpace(string(hypervisor)); v.Virtualisation == "" && cpu.Hypervisor {
		v.Virtualisation = "a hypervisor of unknown kind"
	} else if v.Virtualisation == "" {
		v.Virtualisation = "unknown"
		h.Missed("the hypervisor", virtualErr)
	}
	v.Security = cmp.Or(phrase(", ", map[string]string{"0": "SELinux permissive", "1": "SELinux enforcing"}[files.Text(selinux)],
		map[string]string{"Y": "AppArmor enabled"}[files.Text(apparmor)]), "no sign of SELinux or AppArmor")
	v.PCI, v.USB = pciRows(files, linux.ParsePCINames(names)), usbRows(files)
	if status.Of(namesErr) == status.Unavailable {
		namesErr = errors.New("lspci is not installed; it is in pciutils")
	}
	if len(v.PCI) > 0 {
		h.Missed("names of PCI devices", namesErr)
	}
	return &v, nil
}

// matching lists, in order, the files that a glob gave.
func matching(files collect.Files, glob string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(files)), func(name string) bool {
		return !host.MatchGlob(glob, name) || !files.Has(name)
	})
}

func showClock(ctx context.Context, h host.Host) (clockView, error) {
	self, err := h.Self(ctx)
	if err != nil {
		return clockView{}, err
	}
	processes, err := collect.Processes(ctx, h)
	c := collect.ClockOf(ctx, h, processes)
	return clockView{c.Daemon, c.Source, c.Synchronised, measure.Span(self.Skew.Truncate(time.Second))}, err
}

// pciRows leaves out the chipset's own plumbing, of which a server has hundreds: bridges, system
// peripherals and counters.
func pciRows(files collect.Files, names map[string][2]string) (rows []deviceRow) {
	for _, name := range matching(files, pciDevices) {
		event := linux.ParseAssignments(files[name].Data)
		slot, class := event["PCI_SLOT_NAME"], fmt.Sprintf("%06s", event["PCI_CLASS"])
		if !slices.Contains([]string{"06", "08", "11", "13"}, class[:2]) {
			rows = addDevice(rows, deviceRow{
				slot, 1, strings.ToLower(event["PCI_ID"]), event["DRIVER"], cmp.Or(names[slot][0], class[:4]), names[slot][1],
			})
		}
	}
	return rows
}

func usbRows(files collect.Files) (rows []deviceRow) {
	for _, name := range matching(files, usbDevices+"idVendor") {
		dir := path.Dir(name)
		rows = addDevice(rows, deviceRow{
			Slot: path.Base(dir), Count: 1, ID: files.Text(name) + ":" + files.Text(dir+"/idProduct"),
			Name: phrase(" ", files.Text(dir+"/manufacturer"), files.Text(dir+"/product")),
		})
	}
	return rows
}

func addDevice(rows []deviceRow, d deviceRow) []deviceRow {
	if i := slices.IndexFunc(rows, func(r deviceRow) bool { return r.ID == d.ID && r.Driver == d.Driver }); i >= 0 {
		rows[i].Count++
		return rows
	}
	return append(rows, d)
}

func (v *hardwareView) lay(p tool.Printer) {
	p.Section(tool.Plain, "hardware", cmp.Or(v.Machine, "no DMI data"), "")
	lineIf(p, "firmware", v.Firmware)
	p.Line("cpu", fmt.Sprintf("%s: %s, %s, %s, %s", v.CPUModel, measure.Count(v.Sockets, "socket", "sockets"),
		measure.Count(v.Cores, "core", "cores"), measure.Count(v.Threads, "thread", "threads"), measure.Count(v.NUMANodes, "NUMA node", "NUMA nodes")))
	p.Line("virtual", v.Virtualisation)
	p.Line("security", v.Security)
	p.Line("clock", v.Clock.words())
	layTable(p, "pci", "without bridges and system peripherals", v.PCI)
	layTable(p, "usb", "", v.USB)
}

func (c clockView) words() string {
	var state, skew string
	if c.Synchronised != nil {
		state = map[bool]string{true: "synchronised", false: "not synchronised"}[*c.Synchronised]
	}
	if c.Ahead > 0 {
		skew = c.Ahead.String() + " ahead of Auscult's"
	} else if c.Ahead < 0 {
		skew = (-c.Ahead).String() + " behind Auscult's"
	}
	return phrase(", ", cmp.Or(c.Daemon, "no time daemon seen"), state, labelled("source", c.Source), skew)
}
