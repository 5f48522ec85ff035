//go:build !unix

package checkup

import (
	"fmt"
	"os"
)

// writable sees only the read-only attribute, which on a directory means nothing.
func writable(name string) error {
	info, err := os.Stat(name)
	if err == nil && !info.IsDir() && info.Mode()&0o200 == 0 {
		return fmt.Errorf("%s is read-only", name)
	}
	return err
}
