package host

// Settings tunes diagnosis for one host.
type Settings struct {
	Thresholds Thresholds
	// Silence holds the ids of findings to leave out.
	Silence []string
	// ContainerSockets are the container engines to ask, instead of those that would be found.
	ContainerSockets []Socket
}

// Thresholds are the levels at which diagnosis warns. Each is a positive number; zero in a
// configuration file means the default.
type Thresholds struct {
	DiskPercent       float64 `toml:"disk_percent"`
	InodePercent      float64 `toml:"inode_percent"`
	MemoryPercent     float64 `toml:"memory_percent"`
	CPUPercent        float64 `toml:"cpu_percent"`
	DescriptorPercent float64 `toml:"descriptor_percent"`
	CertificateDays   float64 `toml:"certificate_days"`
	TaskPercent       float64 `toml:"task_percent"`
	ThrottlePercent   float64 `toml:"throttle_percent"`
	LogKiBPerSecond   float64 `toml:"log_kib_per_second"`
	Zombies           float64 `toml:"zombies"`
}

// DefaultThresholds applies where the operator set none.
func DefaultThresholds() Thresholds {
	return Thresholds{
		DiskPercent: 90, InodePercent: 90, MemoryPercent: 90, CPUPercent: 80, DescriptorPercent: 90,
		TaskPercent: 90, ThrottlePercent: 25, LogKiBPerSecond: 256, Zombies: 10, CertificateDays: 14,
	}
}
