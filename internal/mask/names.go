package mask

import (
	"slices"
	"strings"
	"unicode"

	"github.com/auscult/auscult/internal/redact"
)

func homes(spans []span, s string) []span {
	inName := func(c byte) bool { return isAlnum(c) || c >= 0x80 || strings.IndexByte("._-@+", c) >= 0 }
	for _, parent := range []string{"/home/", "/Users/"} {
		for at := range after(s, parent) {
			name := strings.TrimRight(s[at:skip(s, at, inName)], ".")
			if name != "" && name != "lost+found" && !isStandIn(name) {
				spans = append(spans, span{at, at + len(name), home, name})
			}
		}
	}
	return spans
}

func emails(spans []span, s string) []span {
	// Units, files and SSH algorithms have the same shape.
	others := []string{
		".service", ".socket", ".timer", ".mount", ".target", ".path", ".slice", ".scope", ".device", ".wants", ".requires",
		".journal", ".conf", ".log", ".png", "@openssh.com", "@libssh.org",
	}
	for at := range after(s, "@") {
		from := len(strings.TrimRightFunc(s[:at-1], inMailbox))
		domain := strings.TrimRight(s[at:skip(s, at, func(c byte) bool { return isAlnum(c) || c == '.' || c == '-' })], ".-")
		dot := strings.LastIndexByte(domain, '.')
		if from == at-1 || dot < 1 || len(domain)-dot < 3 || skip(domain, dot+1, isLetter) < len(domain) {
			continue
		}
		value := strings.ToLower(s[from : at+len(domain)])
		if !slices.ContainsFunc(others, func(end string) bool { return strings.HasSuffix(value, end) }) {
			spans = append(spans, span{from, at + len(domain), email, value})
		}
	}
	return spans
}

// inMailbox takes accented letters, but no script that runs into an address without a space.
func inMailbox(r rune) bool {
	return strings.ContainsRune("0123456789._%+-", r) || unicode.Is(unicode.Latin, r)
}

// loginForm is a message in which a name follows a marker and then, if set, a lead.
type loginForm struct {
	marker, lead string
	// until ends the name, which may hold blanks. Without it, the first blank does.
	until string
	// also must be later in the line.
	also string
}

func failedLogins(spans []span, s string) []span {
	for _, form := range [...]loginForm{
		{marker: "nvalid user ", until: " from "}, // sshd
		{marker: "llegal user ", until: " from "},
		{marker: "authenticating user "},
		{marker: "Failed ", lead: " for ", until: " from ", also: " ssh2"},
		{marker: "authentication attempts exceeded for ", until: " from "},
		{marker: "Authentication failure for ", until: " from "},
		{marker: "User ", until: " from ", also: " not allowed because "},
		{marker: "authentication failure", lead: " user="}, // PAM
		{marker: "FAILED LOGIN", lead: " FOR '", until: "'"},
		{marker: ` acct="`, until: `"`, also: "res=failed"},      // auditd
		{marker: `authentication failed for user "`, until: `"`}, // PostgreSQL
		{marker: "Access denied for user '", until: "'"},         // MySQL
	} {
		for at := range after(s, form.marker) {
			line := lineFrom(s, at)
			_, rest, found := strings.Cut(line, form.lead)
			if !found || !strings.Contains(rest, form.also) || strings.HasPrefix(rest, "invalid user ") || strings.HasPrefix(rest, "illegal user ") {
				continue
			}
			from := at + len(line) - len(rest)
			name, _, ended := strings.Cut(rest, form.until)
			if !ended || form.until == "" {
				name = s[from:skip(s, from, func(c byte) bool { return c > ' ' })]
			}
			if !staysAsLogin(name) && !isAlnum(byteAt(s, from+len(name))) {
				spans = append(spans, span{from, from + len(name), login, name})
			}
		}
	}
	return spans
}

// staysAsLogin keeps root, which names nobody and is what a diagnosis looks for, and what is hidden already.
func staysAsLogin(name string) bool {
	first, _, _ := strings.Cut(name, " ")
	return name == "" || name == "root" || name == redact.Mark || name == "(unknown)" || strings.HasPrefix(name, "<") && strings.HasSuffix(name, ">") ||
		isStandIn(strings.TrimRight(first, ".,:;…"))
}
