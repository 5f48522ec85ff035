// Command auscult-server serves Auscult's tools to a team, so that nobody's laptop holds the fleet's keys.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/auscult/auscult/internal/door/cli"
	"github.com/auscult/auscult/internal/door/servercli"
	"github.com/auscult/auscult/internal/sandbox"
	"github.com/auscult/auscult/internal/tools"
)

func main() { os.Exit(run()) }

func run() int {
	sandbox.Init()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the drain
	return servercli.Run(ctx, cli.Program{Version: cli.Version(), Tools: tools.All(), Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr}, os.Args[1:])
}
