package linux

import (
	"fmt"
	"strings"
)

// Exit is how a process ended, as waitid reports it. Code is 0 if it has not.
type Exit struct{ Code, Status int }

// The codes. After the last two, Status is a signal.
const (
	Exited = 1
	Killed = 2
	Dumped = 3
)

// ExitOf reads systemd's word for a code: exited, killed or dumped.
func ExitOf(code string, status int) Exit {
	return Exit{map[string]int{"exited": Exited, "killed": Killed, "dumped": Dumped}[code], status}
}

// Failed reports whether it ended in any way but with status 0.
func (e Exit) Failed() bool { return e.Code != 0 && e.Status != 0 }

func (e Exit) String() string {
	switch e.Code {
	case Exited:
		if meaning := e.Meaning(); meaning != "" {
			return fmt.Sprintf("exited with status %d (%s)", e.Status, meaning)
		}
		return fmt.Sprintf("exited with status %d", e.Status)
	case Killed:
		return "was killed by " + signalName(e.Status)
	case Dumped:
		return "dumped core on " + signalName(e.Status)
	}
	return ""
}

// Meaning explains a status that shells, the loader or systemd reserve (see systemd.exec), or is "".
func (e Exit) Meaning() string {
	if e.Code != Exited {
		return ""
	}
	return map[int]string{
		126: "a command is not executable",
		127: "a command or a shared library was not found",
		200: "CHDIR: the working directory cannot be entered",
		203: "EXEC: the program is missing or not executable",
		205: "LIMITS: a resource limit cannot be set",
		208: "STDIN: standard input cannot be set up",
		209: "STDOUT: standard output cannot be set up",
		210: "CHROOT: the root directory cannot be entered",
		216: "GROUP: the group is unknown or cannot be set",
		217: "USER: the user is unknown or cannot be set",
		218: "CAPABILITIES: capabilities cannot be set",
		219: "CGROUP: the control group cannot be set up",
		222: "STDERR: standard error cannot be set up",
		224: "PAM: the session cannot be set up",
		225: "NETWORK: the network namespace cannot be set up",
		226: "NAMESPACE: the sandbox cannot be set up, often for a missing path",
		228: "SECCOMP: the system call filter cannot be applied",
		229: "SELINUX_CONTEXT: the SELinux context cannot be set",
		231: "APPARMOR_PROFILE: the AppArmor profile cannot be set",
		233: "RUNTIME_DIRECTORY: the runtime directory cannot be set up",
		238: "STATE_DIRECTORY: the state directory cannot be set up",
		239: "CACHE_DIRECTORY: the cache directory cannot be set up",
		240: "LOGS_DIRECTORY: the logs directory cannot be set up",
		241: "CONFIGURATION_DIRECTORY: the configuration directory cannot be set up",
		243: "CREDENTIALS: credentials cannot be set up",
	}[e.Status]
}

// signalName names one of Linux's signals, whatever system we run on.
func signalName(signal int) string {
	names := strings.Fields("HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM STKFLT " +
		"CHLD CONT STOP TSTP TTIN TTOU URG XCPU XFSZ VTALRM PROF WINCH IO PWR SYS")
	if signal < 1 || signal > len(names) {
		return fmt.Sprintf("signal %d", signal)
	}
	return "SIG" + names[signal-1]
}
