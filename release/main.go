// Command release writes the man pages and shell completions that archives and packages hold.
// It is a program of its own, so that the shipped ones link none of this.
//
//	go run ./release DIR COMMIT_DATE
package main

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"log"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/auscult/auscult/internal/door/cli"
	"github.com/auscult/auscult/internal/door/servercli"
	"github.com/auscult/auscult/internal/tools"
)

//go:generate go test -run TestNotices -write-notices

func main() {
	log.SetFlags(0)
	if len(os.Args) != 3 {
		log.Fatal("usage: release DIR COMMIT_DATE")
	}
	date, err := time.Parse(time.RFC3339, os.Args[2])
	if err != nil {
		log.Fatal(err)
	}
	program := cli.Program{Tools: tools.All()}
	for _, root := range []*cobra.Command{program.Root(), servercli.Root(program)} {
		if err := stage(filepath.Join(os.Args[1], root.Name()), root, date); err != nil {
			log.Fatal(err)
		}
	}
}

// stage replaces dir, so that no page outlives its command.
func stage(dir string, root *cobra.Command, date time.Time) error {
	name, completions := root.Name(), filepath.Join(dir, "completions")
	return errors.Join(
		os.RemoveAll(dir),
		os.MkdirAll(filepath.Join(dir, "man"), 0o755),
		os.MkdirAll(completions, 0o755),
		root.GenBashCompletionFileV2(filepath.Join(completions, name+".bash"), true),
		root.GenZshCompletionFile(filepath.Join(completions, "_"+name)),
		root.GenFishCompletionFile(filepath.Join(completions, name+".fish"), true),
		root.GenPowerShellCompletionFileWithDesc(filepath.Join(completions, name+".ps1")),
		writePages(filepath.Join(dir, "man"), root, date),
	)
}

func writePages(dir string, cmd *cobra.Command, date time.Time) error {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, err := io.WriteString(w, manPage(cmd, date))
	err = errors.Join(err, w.Close(), os.WriteFile(filepath.Join(dir, pageName(cmd)+".1.gz"), packed.Bytes(), 0o644))
	for _, sub := range subcommands(cmd) {
		err = errors.Join(err, writePages(dir, sub, date))
	}
	return err
}
