// Package sandbox runs a script where it can change nothing outside its scratch directory, and read only what a
// host.View allows. There is one sandbox: if any part of it cannot be built, the script does not run.
//
// Run starts this same program in new namespaces. There, as process 1, Init mounts the view read-only, starts
// the script under Landlock and seccomp, and ends everything when the script or Auscult ends. The script cannot
// open a file for reading by itself: the kernel hands each attempt to the broker, in Auscult's process, which
// judges the file that the name leads to. So no tree is walked beforehand, and a denied file that appears
// later is as hidden as any.
package sandbox

import "os"

// The caps, which no setting changes. The call's own deadline is the cap on time.
const (
	maxMemory  = 512 << 20 // resident, of all processes together
	maxAddress = 1 << 30   // of each process
	maxScratch = 128 << 20
	maxFiles   = 10_000 // in the scratch directory
	maxTasks   = 64
	maxOpen    = 256
	maxCPU     = 60 // seconds, of each process; they all share one core
	maxOutput  = 1 << 20
)

const initFlag = "--sandbox-init"

// Init never returns if Run started this process. A program that runs scripts calls it first.
func Init() {
	if len(os.Args) == 2 && os.Args[1] == initFlag && os.Getpid() == 1 {
		os.Exit(supervise())
	}
}
