package collect

import (
	"context"
	"slices"

	"github.com/auscult/auscult/internal/host"
)

// LoadedModules keeps those of the kernel modules that are known to be usable without loading anything.
func LoadedModules(ctx context.Context, h host.Host, modules []string) ([]string, error) {
	if len(modules) == 0 {
		return nil, nil
	}
	files, err := Read(ctx, h, procModules, kernelRelease, builtinModules("*"))
	return slices.DeleteFunc(slices.Clone(modules), func(module string) bool {
		loaded, _ := inKernel(files, module)
		return !loaded
	}), err
}
