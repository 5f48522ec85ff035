package linux

// Clock is how a host keeps time. Without a Daemon, none runs. Synchronised is nil if it could not be asked.
type Clock struct {
	Daemon, Source string
	Synchronised   *bool
}
