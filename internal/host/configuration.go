package host

import "github.com/auscult/auscult/internal/linux"

// Configuration is the typed facts of the settings under /etc.
type Configuration struct {
	// Files are the regular files there, by path.
	Files []Info
	// Mentions come from the files that seem to be in force, in their order.
	Mentions []linux.Mention
}
