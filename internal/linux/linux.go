// Package linux parses what the kernel and system programs print: bytes in, values out.
// Every parser takes hostile input without a panic, and keeps the good records beside a bad one.
package linux
