package host

import "github.com/auscult/auscult/internal/linux"

// Probe asks for one typed fact of a file whose text the caller may not read.
type Probe struct {
	Kind ProbeKind
	Path string
}

// ProbeKind is an entry in the guard's closed table of probes.
type ProbeKind int

// The probes. Each fills the field of Probed that has its name.
const (
	// ProbePID reads only files that are named as pid or lock files.
	ProbePID ProbeKind = iota
	ProbeProgram
	ProbePorts
	ProbeCertificates
)

// Probed is what a probe learned. Its field is zero if the file holds no such thing.
type Probed struct {
	PID          int
	Program      linux.Program
	Ports        []int
	Certificates []linux.Certificate
}
