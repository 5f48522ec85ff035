// Package mask replaces personal values in text with stand-ins. Under one key a value always has the same
// stand-in, and without the key a guess cannot be tested against it.
//
// Masking is idempotent, keeps lines apart, and takes time linear in the input. A nil *Masker masks nothing.
package mask

import (
	"slices"
	"unsafe"
)

// Kinds says what is masked.
type Kinds struct {
	Homes        bool `toml:"home_directories" json:"home_directories,omitempty"`
	FailedLogins bool `toml:"failed_logins" json:"failed_logins,omitempty"`
	Emails       bool `toml:"email_addresses" json:"email_addresses,omitempty"`
	Addresses    bool `toml:"ip_addresses" json:"ip_addresses,omitempty"`
}

// Any reports whether anything is.
func (k Kinds) Any() bool { return k != Kinds{} }

// Covers reports whether all that other masks is masked.
func (k Kinds) Covers(other Kinds) bool {
	return k == Kinds{k.Homes || other.Homes, k.FailedLogins || other.FailedLogins, k.Emails || other.Emails, k.Addresses || other.Addresses}
}

// Masker is safe for concurrent use.
type Masker struct {
	kinds Kinds
	key   []byte
}

// New makes a Masker with a secret key.
func New(kinds Kinds, key []byte) *Masker { return &Masker{kinds, key} }

// span is text to replace. Its value is what identifies it, however it was spelt.
type span struct {
	from, to int
	kind     kind
	value    string
}

// find lists the values in order. Of two that start together, the kind that is looked for first wins.
func (k Kinds) find(s string) []span {
	var spans []span
	if k.FailedLogins {
		spans = failedLogins(spans, s)
	}
	if k.Homes {
		spans = homes(spans, s)
	}
	if k.Emails {
		spans = emails(spans, s)
	}
	if k.Addresses {
		spans = addresses(spans, s)
	}
	slices.SortStableFunc(spans, func(a, b span) int { return a.from - b.from })
	return spans
}

// maxPasses bounds how often masking looks again at its own output, in which a value's neighbour may read differently.
const maxPasses = 8

// apply returns nil when s holds nothing to mask.
func (m *Masker) apply(s string) (out []byte) {
	for range maxPasses {
		spans := m.kinds.find(s)
		if len(spans) == 0 {
			break
		}
		out = make([]byte, 0, len(s)+len(s)/4)
		at, sealer := 0, m.sealer()
		for _, v := range spans {
			if v.from >= at {
				out, at = sealer.appendStandIn(append(out, s[at:v.from]...), v.kind, v.value), v.to
			}
		}
		out = append(out, s[at:]...)
		s = view(out)
	}
	return out
}

// String masks any text.
func (m *Masker) String(s string) string {
	if m == nil {
		return s
	}
	if out := m.apply(s); out != nil {
		return view(out)
	}
	return s
}

// Bytes is String, and returns b itself when nothing changes.
func (m *Masker) Bytes(b []byte) []byte {
	if m == nil {
		return b
	}
	if out := m.apply(view(b)); out != nil {
		return out
	}
	return b
}

// FailedLogin masks a name that is known to come from a failed login.
func (m *Masker) FailedLogin(name string) string {
	if m == nil || !m.kinds.FailedLogins || staysAsLogin(name) {
		return name
	}
	return string(m.sealer().appendStandIn(nil, login, name))
}

// Hides reports whether s holds a value that would be masked.
func (m *Masker) Hides(s string) bool { return m != nil && len(m.kinds.find(s)) > 0 }

// ExceptHomes masks all the rest.
func (m *Masker) ExceptHomes() *Masker {
	rest := *m
	rest.kinds.Homes = false
	return &rest
}

// view reads b as a string without a copy. The caller must not change b while the string is in use.
func view(b []byte) string {
	return unsafe.String(unsafe.SliceData(b), len(b)) //nolint:gosec // whole blocks of a log pass through here
}
