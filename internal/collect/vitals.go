package collect

import (
	"cmp"
	"context"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
)

const (
	procStat    = "/proc/stat"
	procMeminfo = "/proc/meminfo"
)

// Vitals reads load, memory and pressure. Other files that the caller wants share the round trip.
func Vitals(ctx context.Context, h host.Host, also ...string) (linux.Vitals, Files, error) {
	const uptime, loadavg = "/proc/uptime", "/proc/loadavg"
	const cpu, memory, io = "/proc/pressure/cpu", "/proc/pressure/memory", "/proc/pressure/io"
	var v linux.Vitals
	files, err := Read(ctx, h, append([]string{procStat, uptime, loadavg, procMeminfo, cpu, memory, io}, also...)...)
	if err != nil {
		return v, nil, err
	}
	var errs [4]error
	v.Stat, errs[0] = Parse(files, procStat, linux.ParseStat)
	v.Uptime, errs[1] = Parse(files, uptime, linux.ParseUptime)
	v.Load, errs[2] = Parse(files, loadavg, linux.ParseLoadavg)
	v.Memory, errs[3] = Parse(files, procMeminfo, linux.ParseMeminfo)
	if p, ok := linux.ParsePressure(files[cpu].Data); ok {
		v.Pressure = &linux.Pressures{CPU: p}
		v.Pressure.Memory, _ = linux.ParsePressure(files[memory].Data)
		v.Pressure.IO, _ = linux.ParsePressure(files[io].Data)
	}
	return v, files, cmp.Or(errs[:]...)
}
