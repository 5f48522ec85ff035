package redact

import (
	"strings"
	"sync"
)

// A strength says how much a name tells about its value.
type strength uint8

const (
	plain      strength = iota
	hint                // key, signature: secret when the value looks random
	credential          // token, secret: secret, but common in prose too
	password            // secret, even when the value is an ordinary word
)

// A role is a set of parts that a word can play.
type role uint8

const (
	describes role = 1 << iota // after a secret word, it names a fact about the secret: password_file
	encodes                    // it leaves the meaning of the word before it alone: api_key_base64
	guards                     // before "key", it makes a secret: api_key
	sorts                      // before a secret word, it makes a harmless one: public_key, proxy_pass
	literal                    // a value that is no secret: yes, null
	prose                      // it starts a message, not a value: expired, cannot
)

var lexicon = sync.OnceValue(func() map[string]role {
	words := make(map[string]role, 512)
	add := func(r role, list string) {
		for word := range strings.FieldsSeq(list) {
			words[word] |= r
		}
	}
	add(describes, `file files filename path dir directory folder url uri endpoint host port server address name names id ids
		ref arn type kind method methods mode format length len size count min max limit age days ttl timeout lifetime duration
		interval period time at date expiry expires expire expiration expired policy authentication auth encryption encoder
		algorithm algorithms algo cipher scheme enabled enable disabled disable required command cmd program helper prompt
		chat field header param parameter attribute attr column table query provider providers backend store source location
		env var version stdin fd reset change changed check checks history retries attempts tries quality strength complexity
		warn warning error errors failed failure status state usage used total rate bucket cache issuer audience scope user
		username login mount volume namespace manager service socket target timer console wall plugin so conf cfg go py js rb java
		php c h txt pem log db gz lock rotation secure httponly domain samesite sync maps rounds cost hint label agent exception`)
	add(encodes, `value val data base b base64 hex plain plaintext text raw enc encrypted encoded hash string str
		prod production dev test staging live old new current primary secondary`)
	add(guards, `api secret private priv access auth app application client master encryption encrypt crypt crypto signing sign
		license licence shared preshared account session hmac jwt aes deploy admin service subscription consumer unseal recovery
		security secure webhook write ingest integration storage nonce in pass stream activation`)
	add(sorts, `public pub publishable primary foreign sort partition cache idempotency routing gpg host proxy fastcgi uwsgi scgi grpc
		memcached by com sur first second last multi single num max min has is use no ask skip require load import page next
		continuation jsonweb empty with without total input output unexpected`)
	add(literal, `yes no true false on off none null nil undefined empty unset enabled disabled required optional redacted
		include omit same-origin amd64 arm64 i386`)
	add(prose, `a an the is are was were has have had not and or for from to of in at by with as if it this that must may can cannot
		could couldn't can't will does did should been be you your please see when which because but only too unable failed fails
		failure error invalid incorrect wrong bad missing expired expires expiry expiring revoked rejected denied refused
		accepted valid validation verification verified mismatch signature malformed unknown unexpected unauthorized forbidden
		permission access authentication authorization auth connection context timeout timed changed change updated update
		unchanged reset refresh refreshed renewed rotated created deleted found set ok success successful succeeded provided
		supplied received sent issued stored saved loaded check checking prompt policy file files compat systemd sss ldap nis
		winbind db open read get post dial eof command operation user password token key secret credentials requisite sufficient
		substack include pam_unix added removed needed requested request generated exceeded inappropriate unbound lookup directive secrets
		release origin version md5 sha1 sha256 sha512`)
	return words
})

// roleOf looks a word up in any case.
func roleOf(word string) role {
	var buf [16]byte
	if len(word) > len(buf) {
		return 0
	}
	return lexicon()[string(fold(buf[:0], word))]
}

func fold(buf []byte, s string) []byte {
	for i := range len(s) {
		c := s[i]
		if classes[c]&upper != 0 {
			c |= 0x20
		}
		buf = append(buf, c)
	}
	return buf
}

// lastWord splits the last word off a name in snake, kebab, dotted or camel case, and drops its digits.
func lastWord(name string) (rest, word string) {
	end := len(name)
	for end > 0 && !is(name, end-1, letter) {
		end--
	}
	start := skipBack(name, end, lower)
	if start == end {
		start = skipBack(name, end, upper)
	} else if is(name, start-1, upper) {
		start--
	}
	return name[:start], name[start:end]
}

// maxName bounds the part of a name that is read. Its end decides.
const maxName = 128

// classify reads a name from its last word back, to the first word that settles what its value is.
func classify(name string) strength {
	name = name[max(0, len(name)-maxName):]
	if endsWith(name, "private-mac", "session_id", "sessionid", "sessid") {
		return hint
	}
	if endsWith(name, "secret_id", "secret-id") || name == "_auth" { // Vault's and npm's
		return credential
	}
	last := true // no word with a meaning of its own follows
	for rest, word := lastWord(name); word != ""; rest, word = lastWord(rest) {
		if s := secretWord(rest, word, last); s != plain {
			return s
		}
		r := roleOf(word)
		// PASSWORD_DB and PASSWORD_USER name whose password it is; passwd.db is a file.
		owner := endsWith(rest, "password_", "secret_") && prefixOf(word, "db", "user") == len(word)
		if r&describes != 0 && !owner {
			return plain
		}
		last = last && r&encodes != 0
	}
	return plain
}

// secretWord rates one word of a name, given the words before it.
func secretWord(rest, word string, last bool) strength {
	var buf [maxName]byte
	w := view(fold(buf[:0], word))
	s, stem := stemOf(w, last)
	if s == plain {
		return plain
	}
	qualifier := w[:len(w)-len(stem)]
	if qualifier == "" {
		_, qualifier = lastWord(rest)
	}
	r := roleOf(qualifier)
	switch stem {
	case "key", "keys":
		switch {
		case r&guards != 0 && stem == "key":
			return credential
		case r&sorts != 0 || !last:
			return plain
		case stem == "key" && strings.HasSuffix(rest, "_") && all(word, upper):
			return credential // in an environment, VENDOR_KEY is a secret
		}
	case "pass", "token":
		// PROXY_PASS in an environment is a password; nginx's proxy_pass is not.
		if r&sorts != 0 && !hasPrefixFold(qualifier, "proxy") || strings.HasSuffix(rest, "proxy_") && word == "pass" {
			return plain
		}
	case "password", "passwd", "passwords", "credential":
		if prefixOf(qualifier, "no", "ask", "skip", "load", "import", "empty", "ch", "base", "condition") == len(qualifier) && qualifier != "" {
			return plain
		}
	}
	return s
}

// stemOf finds the secret word that w ends in. Short or ambiguous ones count only as a name's last word.
func stemOf(w string, last bool) (strength, string) {
	for _, stem := range [...]struct {
		text     string
		strength strength
	}{
		{"password", password}, {"passwd", password}, {"passphrase", password}, {"passcode", password}, {"passwort", password},
		{"passwords", password}, {"secret", credential}, {"token", credential}, {"credential", credential}, {"key", hint},
	} {
		if strings.HasSuffix(w, stem.text) {
			return stem.strength, stem.text
		}
	}
	if !last {
		return plain, ""
	}
	switch w {
	case "pw", "bindpw", "rootpw", "adminpw", "psw", "pswd", "psk", "masterauth", "authtok", "requirepass",
		"community", "rocommunity", "rwcommunity", "trapcommunity":
		return password, w
	case "authorization", "cookie", "cookies", "credentials", "creds", "salt", "pepper", "pin", "jwt", "bearer", "mnemonic",
		"otp", "totp", "pat", "setcookie", "passwordhash", "secretkeybase":
		return credential, w
	case "auth", "signature", "sig", "session", "secrets", "tokens", "keys", "cred", "webhook":
		return hint, w
	}
	for _, stem := range [...]string{"pass", "pwd"} {
		if strings.HasSuffix(w, stem) {
			return password, stem
		}
	}
	return plain, ""
}
