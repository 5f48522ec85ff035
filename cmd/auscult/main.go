// Command auscult diagnoses Linux hosts, locally and over SSH, for a person or an MCP client.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/auscult/auscult/internal/door/cli"
	"github.com/auscult/auscult/internal/sandbox"
	"github.com/auscult/auscult/internal/tools"
)

func main() { os.Exit(run()) }

func run() int {
	sandbox.Init()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends us at once
	program := cli.Program{Version: cli.Version(), Tools: tools.All(), Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr}
	return program.Run(ctx, os.Args[1:])
}
