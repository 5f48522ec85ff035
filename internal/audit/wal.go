package audit

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/auscult/auscult/internal/store"
)

// A commit costs one sync only while it overwrites blocks that the write-ahead log (WAL) already has:
// growing or creating that file makes the file system commit its journal too. So the WAL outlives
// the process, and is rewound rather than cut.
const (
	pageSize  = 4096
	frameSize = pageSize + 24

	// tidyFrames is the length from which a WAL is rewound at a quiet moment. It is short because the
	// first process to open the database reads all of it.
	tidyFrames = 64
	// mostFrames is where a commit stops waiting for a quiet moment.
	mostFrames = 500
	walBytes   = (mostFrames + 16) * frameSize
)

// warm grows the WAL to its working size. SQLite stops reading at the first frame of zeros.
func (f *fileBackend) warm(ctx context.Context) error {
	return f.Write(ctx, func(store.Querier) error { // for the lock: nobody else extends the file meanwhile
		wal, err := os.OpenFile(f.path+"-wal", os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		size, err := wal.Seek(0, io.SeekEnd)
		if err != nil || size == 0 || size >= walBytes {
			return errors.Join(err, wal.Close())
		}
		// A page at a time: larger writes get larger cache folios, which make each later commit dearer.
		for zeros := make([]byte, pageSize); size < walBytes && err == nil; size += pageSize {
			_, err = wal.Write(zeros)
		}
		return errors.Join(err, wal.Sync(), wal.Close())
	})
}

// tidy moves a long WAL into the database, and rewinds it.
func (f *fileBackend) tidy(ctx context.Context) error {
	var busy, frames, moved int
	err := f.QueryRowContext(ctx, "PRAGMA wal_checkpoint(NOOP)").Scan(&busy, &frames, &moved)
	if err != nil || frames < tidyFrames {
		return err
	}
	// The first write after a checkpoint does the rewinding, and pays a sync for it.
	return f.script(ctx, fmt.Sprintf("PRAGMA wal_checkpoint(PASSIVE); PRAGMA application_id=%d", applicationID))
}

// close keeps the WAL. SQLite's last connection would checkpoint and delete it, unless that
// connection is read-only.
func (f *fileBackend) close() error {
	ctx := context.Background()
	if last, err := connect(ctx, f.path, "mode=ro"); err == nil {
		defer last.Close()
		_ = last.script(ctx, "PRAGMA schema_version") // joins the WAL; failing to only costs time
	}
	return f.Close()
}
