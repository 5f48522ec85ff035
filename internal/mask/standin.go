package mask

import (
	"crypto/hmac"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"hash"
	"net/netip"
	"slices"
	"strings"
)

// kind is how a stand-in begins. Hex digits follow, which the log summary takes for a variable.
type kind string

const (
	home    kind = "home-"
	login   kind = "user-"
	email   kind = "mail-"
	address kind = "ip-"
)

// A name or an e-mail address becomes digestLen bytes of its HMAC. What can be part of a path must be
// reversible with no table: it becomes tagLen bytes of its HMAC, and itself under a pad derived from those.
const (
	digestLen = 6
	tagLen    = 4
)

type sealer struct{ hash.Hash }

func (m *Masker) sealer() sealer { return sealer{hmac.New(sha256.New, m.key)} }

func (s sealer) sum(purpose byte, k kind, data []byte) []byte {
	s.Reset()
	_, _ = s.Write(append(append([]byte{purpose}, k...), data...)) // a hash never fails
	return s.Sum(nil)
}

func (s sealer) appendStandIn(out []byte, k kind, value string) []byte {
	out, sum := append(out, k...), s.sum('t', k, []byte(value))
	if k == login || k == email || len(value) > sha256.Size {
		return hex.AppendEncode(out, sum[:digestLen])
	}
	pad := s.sum('p', k, sum[:tagLen])
	n := subtle.XORBytes(pad, pad, []byte(value))
	return hex.AppendEncode(hex.AppendEncode(out, sum[:tagLen]), pad[:n])
}

// open gives the value of a stand-in that this key made.
func (s sealer) open(k kind, digits string) (string, bool) {
	sealed, err := hex.DecodeString(digits)
	if err != nil || len(sealed) <= tagLen || len(sealed) > tagLen+sha256.Size {
		return "", false
	}
	value := s.sum('p', k, sealed[:tagLen])
	value = value[:subtle.XORBytes(value, value, sealed[tagLen:])]
	if !hmac.Equal(s.sum('t', k, value)[:tagLen], sealed[:tagLen]) {
		return "", false
	}
	if k == address {
		ip, ok := netip.AddrFromSlice(value)
		return ip.String(), ok
	}
	return string(value), true
}

// Reveal puts back the home directories and IP addresses in s. It is for the operator alone.
func (m *Masker) Reveal(s string) string {
	for _, k := range []kind{home, address} {
		parts := strings.Split(s, string(k))
		for i, part := range parts[1:] {
			end := skip(part, 0, isHex)
			if value, ok := m.sealer().open(k, part[:end]); ok {
				parts[i+1] = value + part[end:]
			} else {
				parts[i+1] = string(k) + part
			}
		}
		s = strings.Join(parts, "")
	}
	return s
}

// Restore is Reveal for a caller's path or host. It reveals only values that stand where they would be
// masked again, or an error that repeats the path would give them away.
func (m *Masker) Restore(s string) string {
	if plain := m.Reveal(s); m.String(plain) == s {
		return plain
	}
	return s
}

func isStandIn(s string) bool {
	return slices.ContainsFunc([]kind{home, login, email, address}, func(k kind) bool {
		digits, ok := strings.CutPrefix(s, string(k))
		return ok && len(digits) > 2*tagLen && skip(digits, 0, isHex) == len(digits)
	})
}

// Outside gives words of which unmasked text holds one whenever its masked form holds one of those given,
// or nil if there are none.
func Outside(words []string) []string {
	parts := make([]string, len(words))
	for i, word := range words {
		if parts[i] = outside(word); parts[i] == "" {
			return nil
		}
	}
	return parts
}

// outside is the longest part of a word that cannot have come from a stand-in. No letter or digit touches
// one, but for that of an escape such as \n.
func outside(word string) (longest string) {
	const openings = "home user mail nip rip tip"
	for at := 0; at < len(word); at++ {
		end := skip(word, at, isAlnum)
		run := word[at:end]
		if at = end; len(run) > len(longest) && skip(run, 0, isHex) < len(run) && !strings.Contains(openings, strings.ToLower(run)) {
			longest = run
		}
	}
	return longest
}
