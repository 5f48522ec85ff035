package collect

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/measure"
)

// loginFile is wtmp or btmp, with its rotated copy.
type loginFile struct {
	name         host.LoginRecords
	what         string
	records      []linux.UtmpRecord
	kept, hidden bool
}

// readLoginFiles fills in files, as far as they reach past a time. They share requests, since each starts processes on a remote host.
func readLoginFiles(ctx context.Context, h host.Host, self host.Self, since time.Time, files []*loginFile) error {
	var paths, small []string
	for _, f := range files {
		paths = append(paths, string(f.name)+".1", string(f.name))
	}
	infos, err := h.Stat(ctx, host.Follow, paths...)
	if err != nil {
		return err
	}
	var whole Files
	parts := make([]host.File, len(infos))
	jobs := []func() error{func() (err error) { whole, err = Read(ctx, h, small...); return err }}
	for i, info := range infos {
		switch parts[i].Err = info.Err; {
		case info.Err != nil || info.Modified.Add(time.Second).Before(since):
		case info.Size <= host.LoginTailBytes || !info.Mode.IsRegular():
			small = append(small, info.Path)
		default:
			jobs = append(jobs, func() error { parts[i].Data, parts[i].Err = h.Run(ctx, files[i/2].name.Tail(i%2 == 0)); return nil })
		}
	}
	if err := Together(jobs...); err != nil {
		return err
	}
	for i, info := range infos {
		if part, read := whole[info.Path]; read {
			parts[i] = part
		}
	}
	jobs = nil
	for i, f := range files {
		rotated, live := 2*i, 2*i+1
		f.hidden = unseen(parts[live].Err)
		f.kept = infos[live].Err == nil || f.hidden
		jobs = append(jobs, func() error {
			f.add(h, self, since, parts[rotated], true)
			f.add(h, self, since, parts[live], false)
			return nil
		})
	}
	return Together(jobs...)
}

// add appends the records of one part, and reports what it lacks.
func (f *loginFile) add(h host.Host, self host.Self, since time.Time, part host.File, rotated bool) {
	records, what := linux.ParseUtmp(self.Order, part.Data), f.what+" in "+string(f.name)
	switch {
	case unseen(part.Err):
		h.Missed(what, asPermission(part.Err))
	case len(records) == 0 && slices.ContainsFunc(part.Data, func(b byte) bool { return b != 0 }):
		h.Missed(what, errors.New("its records are damaged"))
	case len(records) == 0 || !records[0].Time.After(since):
	case len(part.Data) == host.LoginTailBytes:
		missedBefore(h, self, what, records[0].Time)
	case rotated:
		h.Missed(what+" before "+measure.Clock(records[0].Time.In(self.Zone)), errors.New("its rotated copy begins then"))
	}
	f.records = slices.Insert(records, 0, f.records...)
}
