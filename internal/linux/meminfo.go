package linux

// Memory is /proc/meminfo, in bytes.
type Memory struct {
	Total, Free, Available int64
	// Cache is buffers, the page cache and reclaimable slabs: free's "buff/cache".
	Cache               int64
	Shared, Dirty       int64
	Anonymous, Kernel   int64 // Kernel is unreclaimable slabs, stacks and page tables
	HugePages           int64
	Committed           int64
	SwapTotal, SwapFree int64
}

// Used is what cannot be had without swapping, as free has counted it since procps 4.
func (m Memory) Used() int64 { return m.Total - m.Available }

// ParseMeminfo reads /proc/meminfo.
func ParseMeminfo(data []byte) (Memory, bool) {
	var m Memory
	eachCounter(data, func(name string, n int64) {
		switch name {
		case "MemTotal":
			m.Total = n
		case "MemFree":
			m.Free = n
		case "MemAvailable":
			m.Available = n
		case "Buffers", "Cached", "SReclaimable":
			m.Cache += n
		case "Shmem":
			m.Shared = n
		case "Dirty":
			m.Dirty = n
		case "AnonPages":
			m.Anonymous = n
		case "SUnreclaim", "KernelStack", "PageTables":
			m.Kernel += n
		case "Hugetlb":
			m.HugePages = n
		case "Committed_AS":
			m.Committed = n
		case "SwapTotal":
			m.SwapTotal = n
		case "SwapFree":
			m.SwapFree = n
		}
	})
	// Some containers show their own total beside the machine's available memory.
	if m.Available > m.Total {
		m.Available = m.Free
	}
	return m, m.Total > 0
}
