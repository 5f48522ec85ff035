//go:build lab

package lab_test

import (
	"debug/elf"
	"slices"
	"testing"

	"github.com/auscult/auscult/test/lab"
)

// Most of an idle server's memory is pages of its program. Once anything in it can call a method by name,
// as a template does, the linker keeps every exported method.
func TestUnusedMethodsAreNotLinked(t *testing.T) {
	t.Parallel()
	path, err := lab.Binary()
	if err != nil {
		t.Fatal(err)
	}
	program, err := elf.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer program.Close()
	symbols, err := program.Symbols()
	if err != nil || slices.ContainsFunc(symbols, func(s elf.Symbol) bool { return s.Name == "reflect.Value.MethodByName" }) {
		t.Errorf("go build -ldflags=-dumpdep ./cmd/auscult shows what links a ReflectMethod; error: %v", err)
	}
}
