package local_test

import (
	"testing"

	"github.com/auscult/auscult/internal/engine/internal/local"
	"github.com/auscult/auscult/internal/host/hosttest"
)

func TestContract(t *testing.T) {
	system, err := local.New()
	if err != nil {
		t.Fatal(err)
	}
	hosttest.Contract(t, system)
	if err := system.Close(); err != nil {
		t.Error(err)
	}
}
