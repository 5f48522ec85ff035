package linux

import (
	"bytes"
	"fmt"
	"path"
	"slices"
	"strings"
)

// Mention is a port or a file that a line of configuration names. It holds nothing else of the line.
type Mention struct {
	File string
	Line int
	Kind MentionKind
	// Setting is the line's keyword, if that is one of a known few.
	Setting string
	Port    int
	Path    string
}

// MentionKind says what a setting is for.
type MentionKind int

// The kinds. The first two have a Port, and the others a Path.
const (
	// PortMention is a port that the program likely listens on.
	PortMention MentionKind = iota
	// UpstreamMention is a port on loopback that a proxy passes requests to.
	UpstreamMention
	// CertificateMention is a certificate that the program presents, rather than one that it trusts.
	CertificateMention
	// IncludeMention may be a glob.
	IncludeMention
)

func (m Mention) String() string {
	what := m.Path
	if m.Port != 0 {
		what = fmt.Sprint("port ", m.Port)
	}
	if m.Setting != "" {
		return fmt.Sprintf("%s:%d names %s in %s", m.File, m.Line, what, m.Setting)
	}
	return fmt.Sprintf("%s:%d names %s", m.File, m.Line, what)
}

// ParseMentions reads a file of settings in any of the usual syntaxes, a line at a time.
func ParseMentions(file string, data []byte) (all []Mention) {
	const most, longest = 500, 2000
	number := 0
	for raw := range bytes.Lines(bytes.TrimPrefix(data, []byte("\xef\xbb\xbf"))) {
		if number, raw = number+1, bytes.TrimSpace(raw); len(raw) == 0 || len(raw) > longest || bytes.IndexByte([]byte("#;/"), raw[0]) >= 0 {
			continue
		}
		line, _, _ := strings.Cut(string(raw), " #")
		// nginx takes any number of settings on a line.
		for text := range strings.FieldsFuncSeq(line, func(c rune) bool { return c == ';' || c == '{' || c == '}' }) {
			for _, m := range mentionsIn(file, strings.Trim(text, " \t-\"'")) {
				if m.File, m.Line = file, number; len(all) < most {
					all = append(all, m)
				}
			}
		}
	}
	return all
}

func mentionsIn(file, text string) (all []Mention) {
	end := strings.IndexAny(text, " \t=:\"'")
	if end < 0 {
		return nil
	}
	key, value := text[:end], strings.TrimLeft(text[end:], " \t=:\"'")
	switch strings.ToLower(key) {
	case "include", "includeoptional", "import":
		name := strings.Trim(value, `"' `)
		if parts := strings.SplitN(file, "/", 4); !path.IsAbs(name) && len(parts) == 4 {
			name = path.Join("/", parts[1], parts[2], name) // from the top of the program's directory
		}
		return []Mention{{Kind: IncludeMention, Path: name}}
	case "proxy_pass", "fastcgi_pass", "uwsgi_pass", "grpc_pass", "proxypass", "reverse_proxy", "server":
		if strings.Contains(value, "127.0.0.1:") || strings.Contains(value, "localhost:") || strings.Contains(value, "[::1]:") {
			for _, port := range PortsIn(value) {
				all = append(all, Mention{Kind: UpstreamMention, Setting: key, Port: port})
			}
		}
	case "listen", "port", "bind", "listenstream":
		for _, port := range PortsIn("port " + value) {
			all = append(all, Mention{Kind: PortMention, Setting: key, Port: port})
		}
	case "execstart":
		for _, port := range PortNumbers(value) {
			all = append(all, Mention{Kind: PortMention, Setting: key, Port: port})
		}
	}
	for _, name := range CertificatePaths(text) {
		all = append(all, Mention{Kind: CertificateMention, Path: name})
	}
	return all
}

// CertificatePaths lists the certificates that a setting or a command line presents. Each is judged by its name and
// by the word before it, which tells it from a key and from a list of authorities.
func CertificatePaths(text string) (paths []string) {
	if !strings.Contains(text, "/") {
		return nil
	}
	words := strings.FieldsFunc(text, func(c rune) bool { return strings.ContainsRune(" \t=:,\"'<>()[]", c) })
	for i := 1; i < len(words); i++ {
		name := words[i]
		if name[0] != '/' || name != path.Clean(name) || strings.ContainsAny(name, "$*?%") {
			continue
		}
		before := strings.ToLower(words[i-1])
		has := func(parts ...string) bool {
			return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(before, part) })
		}
		parts := strings.FieldsFunc(before, func(c rune) bool { return c < 'a' || c > 'z' })
		other := slices.Contains(parts, "ca") || has("key", "trust", "cacert", "cafile", "capath", "client_cert", "bundle", "crl", "dh", "root", "dir", "authorit")
		if ext := path.Ext(name); !other && ext != ".key" && (ext == ".crt" || ext == ".pem" || ext == ".cer" || ext == ".cert" || before[0] != '/' && has("cert", "crt")) {
			paths = append(paths, name)
		}
	}
	return paths
}
