package collect

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/auscult/auscult/internal/host"
	"github.com/auscult/auscult/internal/linux"
	"github.com/auscult/auscult/internal/status"
)

// Firewall reads the rules of nftables and of both kinds of iptables, in two round trips. Listing rules
// loads their kernel modules, so each kind is asked only if its modules are there already; if not, it has no rules.
func Firewall(ctx context.Context, h host.Host) (linux.Firewall, error) {
	var f linux.Firewall
	self, err := h.Self(ctx)
	if err != nil {
		return f, err
	}
	if self.UID != 0 {
		return f, fs.ErrPermission
	}
	const legacy4, legacy6 = "/proc/net/ip_tables_names", "/proc/net/ip6_tables_names"
	files, err := Read(ctx, h, legacy4, legacy6, queueReaders, procModules, kernelRelease, builtinModules("*"))
	if err != nil {
		return f, err
	}
	hasTables, unsure := inKernel(files, "nf_tables")
	hasCompat, _ := inKernel(files, "nft_compat")
	h.Missed("nftables rules", unsure)
	for _, name := range []string{legacy4, legacy6} {
		if unseen(files[name].Err) {
			h.Missed("iptables-legacy rules", files[name].Err)
		}
	}

	var ruleset []byte
	saves := []savedTables{
		{backend: linux.IPTablesNFT, family: "ip", wanted: hasTables && hasCompat},
		{backend: linux.IPTablesNFT, family: "ip6", wanted: hasTables && hasCompat},
		{backend: linux.IPTablesLegacy, family: "ip", wanted: len(files[legacy4].Data) > 0},
		{backend: linux.IPTablesLegacy, family: "ip6", wanted: len(files[legacy6].Data) > 0},
	}
	jobs := []func() error{func() (err error) {
		if hasTables {
			ruleset, err = runFrom(ctx, h, host.NFTRuleset(), "nftables")
		}
		return err
	}}
	for i := range saves {
		jobs = append(jobs, func() error { saves[i].read(ctx, h); return nil })
	}
	rulesetErr := Together(jobs...)

	f = linux.ParseNFTRuleset(ruleset)
	answered := hasTables && rulesetErr == nil
	var legacyErr error
	for _, s := range saves {
		if s.backend == linux.IPTablesLegacy {
			legacyErr = cmp.Or(legacyErr, s.err)
		} else if s.err != nil && hasUnprinted(f.Chains, s.family) {
			h.Missed("what iptables' rules hold in place of "+linux.Unprinted, s.err)
		}
		answered = answered || s.wanted && s.err == nil
		// nft shows iptables' tables too, but not in the words that they were written in, and not every match.
		// Of a table that both have written to, only nft shows all.
		f.Chains = slices.DeleteFunc(f.Chains, func(c linux.Chain) bool {
			return s.backend == linux.IPTablesNFT && c.Family == s.family && s.whole[c.Table]
		})
		f.Chains = append(f.Chains, slices.DeleteFunc(s.chains, func(c linux.Chain) bool { return rulesetErr == nil && !s.whole[c.Table] })...)
	}
	if err := cmp.Or(rulesetErr, legacyErr); err != nil && !answered {
		return f, asPermission(err)
	}
	h.Missed("nftables rules", asPermission(rulesetErr))
	h.Missed("iptables-legacy rules", asPermission(legacyErr))
	markUnread(h, f.Queues(), files[queueReaders])
	return f, nil
}

// queueReaders has a line for each queue that a program reads, and is absent if none ever did.
const queueReaders = "/proc/net/netfilter/nfnetlink_queue"

func markUnread(h host.Host, queues []*linux.Rule, readers host.File) {
	for _, r := range queues {
		if unseen(readers.Err) {
			h.Missed("whether a program reads the firewall's queue", readers.Err)
		} else if len(readers.Data) == 0 {
			r.Verdict, r.Text = "drop", r.Text+" (no program reads it)"
		}
	}
}

func hasUnprinted(chains []linux.Chain, family string) bool {
	return slices.ContainsFunc(chains, func(c linux.Chain) bool {
		return c.Family == family && slices.ContainsFunc(c.Rules, func(r linux.Rule) bool { return strings.Contains(r.Text, linux.Unprinted) })
	})
}

// savedTables is one run of iptables-save.
type savedTables struct {
	backend, family string
	wanted          bool
	chains          []linux.Chain
	whole           map[string]bool
	err             error
}

func (s *savedTables) read(ctx context.Context, h host.Host) {
	if !s.wanted {
		return
	}
	var out []byte
	out, s.err = runFrom(ctx, h, host.IPTablesSave(s.backend == linux.IPTablesLegacy, s.family == "ip6"), "iptables")
	if s.err != nil {
		return
	}
	s.chains, s.whole = linux.ParseIPTablesSave(s.backend, s.family, out), map[string]bool{}
	for _, c := range s.chains {
		if _, judged := s.whole[c.Table]; !judged {
			s.whole[c.Table] = linux.IPTablesSavedWhole(c.Table, out)
		}
	}
}

// asPermission recognises root without CAP_NET_ADMIN.
func asPermission(err error) error {
	if exit, ok := errors.AsType[*host.ExitError](err); ok &&
		(strings.Contains(exit.Stderr, "not permitted") || strings.Contains(exit.Stderr, "Permission denied")) {
		return fs.ErrPermission
	}
	return err
}

const procModules = "/proc/modules"

func builtinModules(release string) string { return "/lib/modules/" + release + "/modules.builtin" }

// inKernel reports whether a module's interface can be used without loading anything. The error says why that is not known.
func inKernel(files Files, module string) (bool, error) {
	loaded, builtin := files[procModules], files[builtinModules(files.Text(kernelRelease))]
	switch {
	case status.Of(loaded.Err) == status.NotFound: // a kernel that cannot load modules
		return true, nil
	case bytes.Contains(append([]byte("\n"), loaded.Data...), []byte("\n"+module+" ")), bytes.Contains(builtin.Data, []byte("/"+module+".ko\n")):
		return true, nil
	case loaded.Err != nil:
		return false, loaded.Err
	case len(builtin.Data) == 0:
		return false, errors.New(module + " is not loaded, and no modules.builtin says whether it is built in; asking could load it")
	}
	return false, nil
}
