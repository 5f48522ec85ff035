// Command auscult-server serves Auscult's tools to a team, so that nobody's laptop holds the fleet's keys.
package main

import (
	"context"
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"github.com/auscult/auscult/internal/door/cli"
	"github.com/auscult/auscult/internal/door/servercli"
	"github.com/auscult/auscult/internal/sandbox"
	"github.com/auscult/auscult/internal/tools"
)

func main() { os.Exit(run()) }

// ballast keeps the heap from looking small. The MCP library allocates 300 KB for each call, which would start
// a collection every few calls. Its pages are never touched, and unlike a higher GOGC it does not multiply a large heap.
const ballast = 32 << 20

func run() int {
	defer runtime.KeepAlive(make([]byte, ballast))
	sandbox.Init()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the drain
	return servercli.Run(ctx, cli.Program{Version: cli.Version(), Tools: tools.All(), Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr}, os.Args[1:])
}
