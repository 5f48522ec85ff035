package collect

import (
	"cmp"
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
)

// BlockDevices lists the devices that have a size, in the order of their names, from /sys alone: none is opened.
// Any other files that the caller names are read with them.
func BlockDevices(ctx context.Context, h host.Host, also ...string) ([]linux.BlockDevice, Files, error) {
	const class = "/sys/class/block/"
	var (
		files Files
		links []host.Link
	)
	err := Together(func() (err error) {
		files, err = Read(ctx, h, append(also, class+"*/dev", class+"*/size", class+"*/ro",
			class+"*/device/model", class+"dm-*/dm/name", class+"dm-*/dm/uuid", class+"md*/md/level")...)
		return err
	}, func() (err error) {
		links, err = h.Links(ctx, class+"*", class+"*/slaves/*")
		return err
	})
	if err != nil {
		return nil, nil, err
	}
	parents, partition := map[string][]string{}, map[string]bool{}
	for _, link := range links {
		name, slave, _ := strings.Cut(strings.TrimPrefix(link.Path, class), "/slaves/")
		// A partition's directory lies in its disk's.
		switch disk := path.Base(path.Dir(link.Target)); {
		case link.Err != nil:
		case slave != "":
			parents[name] = append(parents[name], slave)
		case files.Has(class + disk + "/size"):
			parents[name], partition[name] = []string{disk}, true
		}
	}
	var devices []linux.BlockDevice
	for name, f := range files {
		dir, base := path.Split(name)
		if sectors, _ := linux.ParseNumber(f.Data); base == "size" && sectors > 0 {
			d := linux.BlockDevice{
				Name: path.Base(dir), Label: files.Text(dir + "dm/name"), Number: files.Text(dir + "dev"),
				Model: files.Text(dir + "device/model"), Size: sectors * linux.SectorSize,
				ReadOnly: files.Text(dir+"ro") == "1",
			}
			d.Parents, d.Kind = parents[d.Name], deviceKind(d, files.Text(dir+"dm/uuid"), files.Text(dir+"md/level"), partition[d.Name])
			devices = append(devices, d)
		}
	}
	if len(devices) == 0 {
		h.Missed("block devices", errors.New(class+" shows none; /sys may be absent, or hidden by a container or the deny list"))
	}
	slices.SortFunc(devices, func(a, b linux.BlockDevice) int {
		return cmp.Or(len(a.Name)-len(b.Name), strings.Compare(a.Name, b.Name))
	})
	return devices, files, nil
}

// deviceKind follows lsblk, which takes a mapped device's kind from the start of its UUID.
func deviceKind(d linux.BlockDevice, uuid, raidLevel string, partition bool) string {
	switch owner, _, owned := strings.Cut(uuid, "-"); {
	case partition || strings.HasPrefix(uuid, "part"):
		return "part"
	case owned:
		return strings.ToLower(owner)
	case d.Label != "":
		return "dm"
	case strings.HasPrefix(d.Name, "loop"):
		return "loop"
	case strings.HasPrefix(d.Name, "sr"):
		return "rom"
	}
	return cmp.Or(raidLevel, "disk")
}
