package main

import (
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"auscult-server": main}) }

func TestCLI(t *testing.T) {
	testscript.Run(t, testscript.Params{Dir: "testdata", Setup: func(env *testscript.Env) error {
		env.Setenv("XDG_STATE_HOME", env.WorkDir+"/state")
		env.Setenv("AUSCULT_CONFIG", "/dev/null") // which keeps the machine's own out
		env.Setenv("GORACE", "atexit_sleep_ms=0")
		return nil
	}})
}
