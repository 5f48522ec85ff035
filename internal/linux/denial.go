package linux

import (
	"cmp"
	"encoding/hex"
	"slices"
	"strings"
	"time"
)

// The security modules whose denials are read.
const (
	SELinux  = "SELinux"
	AppArmor = "AppArmor"
)

// Denial is an access that a security module refused.
type Denial struct {
	Module string
	// Time is zero where the record does not carry its own.
	Time    time.Time
	PID     int
	Program string
	// Subject is the program's profile or context, and Label the context of the Object under SELinux.
	Subject, Access, Object, Label string
	// Tangible means that the object is a file or a port, rather than a capability or a signal.
	Tangible bool
}

// ParseDenial reads an audit record. One of a permissive domain, or a profile that only complains, is no denial.
func ParseDenial(record string) (d Denial, ok bool) {
	if !strings.Contains(record, `apparmor="DENIED"`) && (!strings.Contains(record, "avc:  denied") || strings.Contains(record, "permissive=1")) {
		return d, false
	}
	fields := map[string]string{}
	for _, word := range ruleWords(record) {
		name, value, _ := strings.Cut(word, "=")
		// The kernel writes a name in hexadecimal if it holds a space or a quote.
		if raw, err := hex.DecodeString(value); err == nil && (name == "name" || name == "path" || name == "comm") {
			value = string(raw)
		}
		fields[name] = strings.Trim(value, `"`)
	}
	d = Denial{PID: int(number(fields["pid"])), Program: cmp.Or(fields["comm"], "a program"), Object: cmp.Or(fields["path"], fields["name"])}
	if _, stamp, found := strings.Cut(record, "audit("); found {
		if seconds, _, _ := strings.Cut(stamp, "."); number(seconds) > 0 && number(seconds) < 1<<37 {
			d.Time = time.Unix(number(seconds), 0)
		}
	}
	if fields["apparmor"] != "" {
		d.Module, d.Subject, d.Access, d.Tangible = AppArmor, cmp.Or(fields["profile"], fields["label"]), fields["operation"], strings.HasPrefix(d.Object, "/")
		if mask := fields["denied_mask"]; mask != "" {
			d.Access += " (" + mask + ")"
		}
		d.Object = cmp.Or(d.Object, fields["capname"], fields["family"], fields["peer"], "itself")
		return d, true
	}
	_, access, _ := strings.Cut(record, "{")
	access, _, _ = strings.Cut(access, "}")
	d.Module, d.Subject, d.Label, d.Access = SELinux, fields["scontext"], fields["tcontext"], strings.TrimSpace(access)
	if port := cmp.Or(fields["dest"], fields["src"]); port != "" {
		d.Object = "port " + port
	}
	d.Tangible = d.Object != "" && !slices.Contains([]string{"getattr", "ioctl"}, d.Access)
	d.Object = cmp.Or(d.Object, fields["tclass"])
	return d, true
}
