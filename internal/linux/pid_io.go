package linux

// ProcessIO is bytes that a process moved to and from storage; reads from the page cache do not count.
type ProcessIO struct{ Read, Written int64 }

// ParseProcessIO reads /proc/PID/io.
func ParseProcessIO(data []byte) (io ProcessIO, ok bool) {
	eachCounter(data, func(name string, n int64) {
		switch name {
		case "read_bytes":
			io.Read = n
		case "write_bytes":
			io.Written, ok = n, true
		}
	})
	return io, ok
}
