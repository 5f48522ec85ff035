package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/auscult/auscult/internal/config"
	"github.com/auscult/auscult/internal/inventory"
	"github.com/auscult/auscult/internal/status"
)

func (a *app) hostsImportCommand() *cobra.Command {
	var ansible string
	var all bool
	var groups []string
	cmd := &cobra.Command{
		Use: "import [NAME...]", Short: "Add aliases from your SSH configuration, or hosts and groups from Ansible.",
		Long: "Add aliases from your SSH configuration, or hosts and groups from Ansible.\n" +
			"It contacts no host and trusts no key; auscult hosts check shows which are still unknown.",
		Example: indented(
			"auscult hosts import                        # list the aliases",
			"auscult hosts import web1 web2 --group web",
			"ansible-inventory --list | auscult hosts import --ansible -",
		),
		Annotations: map[string]string{createsConfig: "yes"},
		RunE: a.administer(func(ctx context.Context, s *desk, names []string) error {
			found, err := s.candidates(ansible)
			if err != nil {
				return err
			}
			if len(names) == 0 && !all && ansible == "" {
				s.say("name the aliases to import, or give --all:\n" + indented(namesOf(found)...))
				return nil
			}
			if found, err = chosen(found, names); err != nil {
				return err
			}
			return s.act(ctx, namesOf(found), func() (string, error) { return s.importHosts(found, groups) })
		}),
	}
	cmd.Flags().StringVar(&ansible, "ansible", "", "Read the output of ansible-inventory --list from `FILE`, or - for standard input.")
	cmd.Flags().BoolVar(&all, "all", false, "Import every alias.")
	cmd.Flags().StringSliceVar(&groups, "group", nil, "Also put them in the group `NAME`. Repeats.")
	return cmd
}

func (s *desk) candidates(ansible string) ([]inventory.Found, error) {
	if ansible == "" {
		file, err := config.LocalPath(cmp.Or(s.options.SSHConfig, s.options.Config.SSH.Config, "~/.ssh/config"), "")
		if err != nil {
			return nil, err
		}
		return inventory.SSHConfig(file)
	}
	in := s.Stdin
	if ansible != "-" {
		f, err := os.Open(ansible)
		if err != nil {
			return nil, err
		}
		defer f.Close()
		in = f
	}
	const limit = 256 << 20
	data, err := io.ReadAll(io.LimitReader(in, limit))
	if len(data) == limit {
		err = errors.New("the inventory is larger than 256 MiB")
	}
	if err != nil {
		return nil, err
	}
	return inventory.Ansible(data)
}

func namesOf(found []inventory.Found) []string {
	names := make([]string, len(found))
	for i, f := range found {
		names[i] = f.Name
	}
	return names
}

// chosen keeps the named hosts and @groups, or all if none is named.
func chosen(found []inventory.Found, names []string) ([]inventory.Found, error) {
	is := func(f inventory.Found, name string) bool {
		return f.Name == name || name[0] == '@' && slices.Contains(f.Host.Groups, name[1:])
	}
	for _, name := range names {
		if name == "" || !slices.ContainsFunc(found, func(f inventory.Found) bool { return is(f, name) }) {
			return nil, fmt.Errorf("there is no %q to import%s", name, status.Closest(name, namesOf(found)))
		}
	}
	return slices.DeleteFunc(found, func(f inventory.Found) bool {
		return len(names) > 0 && !slices.ContainsFunc(names, func(name string) bool { return is(f, name) })
	}), nil
}

func (s *desk) importHosts(found []inventory.Found, groups []string) (string, error) {
	var remarks strings.Builder
	added := 0
	notice, err := s.edit(func(d *config.Draft) error {
		for _, f := range found {
			f.Host.Groups = append(f.Host.Groups, groups...)
			if f.Name == config.Local && f.Host.SSH == "" {
				f.Host.SSH = f.Name // an alias, not this machine
			}
			if f.Skip == "" {
				if err := d.AddHost(f.Name, f.Host); err != nil {
					f.Skip = err.Error()
				}
			}
			if f.Skip != "" {
				fmt.Fprintf(&remarks, "skipped %q: %s\n", f.Name, f.Skip)
				continue
			}
			added++
			for _, note := range f.Notes {
				fmt.Fprintf(&remarks, "%s: %s\n", f.Name, note)
			}
		}
		return nil
	})
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("%simported %d of %d into %s%s", remarks.String(), added, len(found), s.file, notice), nil
}
