package storetest

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
)

// serve prints the directory of a new cluster, which only a socket in there reaches, and removes it at the end
// of its input. So the cluster goes with the test process, however that ends.
const serve = `set -e
trap '' INT PIPE
dir=$(mktemp -d /tmp/auscult-pg.XXXXXX)
trap 'pg_ctl stop -D "$dir/data" -m immediate >/dev/null 2>&1 || :; rm -rf "$dir"' EXIT
initdb -D "$dir/data" -U test -A trust -E UTF8 --no-locale --no-sync >&2
pg_ctl start -D "$dir/data" -l "$dir/log" -o "-k $dir -h '' -c max_connections=200" >&2
echo "$dir"
read -r _`

type cluster struct {
	url   string
	lease io.Closer // held, or the collector would close it
}

var sharedCluster = sync.OnceValues(func() (*cluster, error) {
	bin := programs()
	if bin == "" {
		return nil, errors.New("initdb is missing; install postgresql")
	}
	argv := []string{"sh", "-c", serve}
	if os.Geteuid() == 0 { // PostgreSQL refuses root
		argv = append([]string{"setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"}, argv...)
	}
	var log strings.Builder
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir, cmd.Env, cmd.Stderr = "/", []string{"PATH=" + bin + ":/usr/bin:/bin"}, &log
	lease, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	out, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	dir, err := bufio.NewReader(out).ReadString('\n')
	if err != nil {
		err = cmd.Wait()
		return nil, fmt.Errorf("start PostgreSQL: %w\n%s", err, &log)
	}
	return &cluster{"postgres://test@/postgres?host=" + url.QueryEscape(strings.TrimSpace(dir)), lease}, nil
})

// programs finds initdb's directory. Debian keeps it off the PATH.
func programs() string {
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	if path, err := exec.LookPath("initdb"); err == nil {
		found = append(found, path)
	}
	if len(found) == 0 {
		return ""
	}
	return filepath.Dir(found[len(found)-1])
}
