package child

import "os"

// Kill ends a child.
func Kill(p *os.Process) error { return p.Kill() }
