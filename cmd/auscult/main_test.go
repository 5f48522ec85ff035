package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"auscult": main}) }

func TestCLI(t *testing.T) {
	testscript.Run(t, testscript.Params{Dir: "testdata", Setup: func(env *testscript.Env) error {
		// An empty file of the test's own keeps the machine's configuration out.
		file := filepath.Join(env.WorkDir, "home/.config/auscult/config.toml")
		env.Setenv("HOME", filepath.Join(env.WorkDir, "home"))
		env.Setenv("GORACE", "atexit_sleep_ms=0")
		if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
			return err
		}
		return os.WriteFile(file, nil, 0o600)
	}})
}
