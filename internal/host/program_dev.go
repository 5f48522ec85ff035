package host

import (
	"slices"
	"strings"

	"github.com/auscult/auscult/internal/scan"
)

// Scanner is an entry in the closed table of code scanners. It is given files by name, and runs outside their
// tree, so it finds no settings or plug-ins there.
type Scanner struct {
	Name string
	// Suffix ends the names of the files that it reads.
	Suffix string
	// Parse reads its output, whatever its exit status.
	Parse func(out []byte) (scan.Report, error)

	argv []string
}

// Scanners is that table.
func Scanners() []Scanner {
	return []Scanner{
		{"bandit", ".py", scan.ParseBandit, []string{"bandit", "--quiet", "--format=json", "--number=0", "--exclude=" + nowhere, "--"}},
	}
}

// Command scans files, whose paths are absolute.
func (s Scanner) Command(files []string) Command {
	return homeless(Unscreened, slices.Concat(s.argv, files)...).named(s.Name)
}

// homeless leaves a program no place for caches, logs or telemetry, and no user's settings or plug-ins.
func homeless(output Output, argv ...string) Command {
	env := []string{"HOME=" + nowhere, "PYTHONDONTWRITEBYTECODE=1", "CHECKPOINT_DISABLE=1", "GOTOOLCHAIN=local", "RUSTUP_AUTO_INSTALL=0"}
	return command(output, "env", append(env, argv...)...)
}

// DevTool is an entry in the closed table of developer tools.
type DevTool struct {
	Name string
	// args make it print its version. One that cannot do so without writing has none.
	args string
	// plain programs need no change to their environment.
	plain bool
}

// DevTools is that table.
func DevTools() []DevTool {
	const version = "--version"
	return []DevTool{
		{"git", version, true}, {"make", version, true}, {"cmake", version, true}, {"gcc", version, true}, {"clang", version, true},
		{"python3", version, true}, {"perl", version, true}, {"ruby", version, true}, {"php", "-n --version", true}, {"node", version, true},
		{"java", "-XX:-UsePerfData --version", true},
		{"go", "version", false}, {"rustc", version, false}, {"cargo", version, false}, {"npm", version, false}, {"uv", version, false},
		{"docker", version, false}, {"kubectl", "version --client", false}, {"helm", "version --short", false},
		{"terraform", "version", false}, {"tofu", "version", false},
		{Name: "podman"}, {Name: "ansible"}, {Name: "mvn"}, {Name: "gradle"}, {Name: "dotnet"},
	}
}

// Places lists where a program may be, in the order of SearchPath.
func Places(program string) []string {
	places := strings.Split(SearchPath, ":")
	for i := range places {
		places[i] += "/" + program
	}
	return places
}

// Places adds where the tool's own installer puts it.
func (t DevTool) Places() []string {
	if t.Name == "go" {
		return append(Places(t.Name), "/usr/local/go/bin/go")
	}
	return Places(t.Name)
}

// Version prints the version of the tool at one of its places, if it can be asked.
func (t DevTool) Version(place string) (Command, bool) {
	args := strings.Fields(t.args)
	if len(args) == 0 || !slices.Contains(t.Places(), place) {
		return Command{}, false
	}
	if t.plain {
		return command(Facts, t.Name, args...), true
	}
	return homeless(Facts, append([]string{place}, args...)...).named(t.Name), true
}

// Machine prints the processor's family.
func Machine() Command { return command(Facts, "uname", "-m") }
