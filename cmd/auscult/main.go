// Command auscult diagnoses Linux hosts, locally and over SSH, for a person or an MCP client.
package main

import (
	"context"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"
	"time"

	"github.com/auscult/auscult/internal/door/cli"
	"github.com/auscult/auscult/internal/sandbox"
	"github.com/auscult/auscult/internal/tools"
)

func main() { os.Exit(run()) }

func run() int {
	sandbox.Init()
	// A collection would take an eighth of the time that starting does, and many runs end before one is needed.
	usual := debug.SetGCPercent(400)
	time.AfterFunc(20*time.Millisecond, func() { debug.SetGCPercent(usual) })
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends us at once
	program := cli.Program{Version: cli.Version(), Tools: tools.All(), Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr}
	return program.Run(ctx, os.Args[1:])
}
