// Package local is this machine as a host.System, through system calls.
package local
