package redact

import (
	"strings"
	"sync"
)

type rule uint8

const (
	ruleName rule = iota
	ruleProgram
	ruleEnvironment
	ruleURL
	ruleDSN
	ruleOracle
	rulePgpass
	ruleScheme
	ruleSQL
	ruleToken
	ruleJWT
	ruleTelegram
	ruleWebhook
	ruleHash
	ruleArmour
	rulePutty
	ruleHexCommand
	ruleExecve
	rulePipedLogin
	ruleMailLogin
	ruleRedisUser
	ruleOwnRecord
	ruleCount
)

// A keyword, of three bytes or more, wakes a rule.
type keyword struct {
	text  string
	rule  rule
	least uint8 // for a token, the fewest characters that follow its prefix
}

// matches tests the last byte first, which rejects nearly all that the hash of the first three lets through.
func (k *keyword) matches(s string) bool {
	last := len(k.text) - 1
	return last < len(s) && s[last]|0x20 == k.text[last]|0x20 && k.starts(s)
}

func (k *keyword) starts(s string) bool {
	switch k.rule {
	case ruleName, ruleEnvironment, ruleScheme, ruleSQL:
		return hasPrefixFold(s, k.text)
	default:
		return strings.HasPrefix(s, k.text)
	}
}

func listKeywords() []keyword {
	list := make([]keyword, 0, 255)
	add := func(r rule, least uint8, texts ...string) {
		for _, text := range texts {
			list = append(list, keyword{text, r, least})
		}
	}
	add(ruleName, 0, "pass", "pwd", "psw", "_pw", "-pw", ".pw", "dpw", "tpw", "npw", "pw=", "pw:", "secret", "token", "key",
		"auth", "cred", "cookie", "psk", "salt", "pepper", "pin", "community", "signature", "sig=", "sessid", "sessionid",
		"session_id", "session=", "jwt", "bearer", "mnemonic", "otp", "_pat", "private-mac", "webhook", "code=")
	add(ruleProgram, 0, "mysql", "mariadb", "mongo", "sshpass", "htpasswd", "-cli", "curl", "login", "ldap", "openssl", "smbc",
		"rpcclient", "ipmitool", "snmp", "sqlcmd", "sqlplus", "useradd", "usermod", "zip", "7z ", "7za", "mosquitto_", "rabbitmq",
		"wpa_passphrase", "cqlsh", "lftp", "plink", "com2sec", "createUser")
	add(ruleEnvironment, 0, "environment=", "coredump_environ")
	add(ruleURL, 0, "://", `:\/\/`, "%3A%2F%2F")
	add(ruleDSN, 0, "@tcp(", "@unix(")
	add(ruleOracle, 0, ":thin:", ":oci:")
	add(rulePgpass, 0, ":543", ":6432:", ":*:")
	add(ruleScheme, 0, "bearer ", "basic ")
	add(ruleSQL, 0, "identified ")
	add(ruleJWT, 0, "eyJ")
	add(ruleTelegram, 0, ":AA")
	add(ruleWebhook, 0, "hooks.slack.com/", "/api/webhooks/", "/webhookb2/", "office.com/webhook/", "hooks.zapier.com/", "hc-ping.com/")
	add(ruleHash, 0, "$1$", "$2a$", "$2b$", "$2x$", "$2y$", "$5$", "$6$", "$7$", "$8$", "$9$", "$y$", "$gy$", "$A$", "$P$", "$H$", "$S$",
		"$apr1$", "$argon2", "$scrypt$", "$pbkdf2", "$sha1$", "$md5", "pbkdf2_sha", "pbkdf2:sha", "pbkdf2.sha", "SCRAM-SHA-", "{SSHA",
		"{SHA", "{MD5}", "{SMD5}", "{CRYPT}", "{PBKDF2")
	add(ruleArmour, 0, "PRIVATE KEY", "Static key V1")
	add(rulePutty, 0, "Private-Lines:")
	add(ruleHexCommand, 0, "proctitle=", " cmd=")
	add(ruleExecve, 0, "argc=")
	add(ruleToken, 32, "md5") // PostgreSQL's old hashes
	add(ruleMailLogin, 0, "]:587", "]:465", "]:25")
	add(ruleRedisUser, 0, " on >")
	add(ruleOwnRecord, 0, AuditMark)
	add(rulePipedLogin, 0, "chpasswd", "sudo -S", "-stdin")

	// Vendors' prefixes and lengths are as known from the gitleaks rule set (github.com/gitleaks/gitleaks, MIT).
	add(ruleToken, 16, "AKIA", "ASIA", "ABIA", "ACCA", "LTAI", "sk_live_", "sk_test_", "rk_live_", "rk_test_", "xoxa-", "xoxb-",
		"xoxe", "xoxp-", "xoxr-", "xoxs-", "xapp-")
	add(ruleToken, 20, "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-", "glptt-", "glrt-", "gldt-", "glcbt-",
		"GR1348941", "sk-", "whsec_", "GOCSPX-", "ya29.", "hvs.", "hvb.", "sq0atp-", "sq0csp-", "tskey-", "dckr_pat_", "NRAK-")
	add(ruleToken, 30, "AIza", "SG.", "npm_", "pypi-", "rubygems_", "hf_", "gsk_", "xai-", "pplx-", "r8_", "dop_v1_", "doo_v1_",
		"dor_v1_", "shpat_", "shpca_", "shppa_", "shpss_", "glsa_", "glc_", "dapi", "dp.pt.", "dp.st.", "lin_api_", "PMAK-", "pul-",
		"pscale_", "sntrys_", "sntryu_", "xkeysib-", "ATATT3", "AGE-SECRET-KEY-1", "ops_", "ntn_", "sbp_", "AKCp", "dt0c01.",
		"atlasv1.", "fo1_", "HRKU-", "key-")
	add(ruleToken, 40, "auscult_") // our own server's
	// A PEM private key encoded in base64 again, as in a kubeconfig: plain, RSA, EC and OpenSSH.
	add(ruleToken, 30, "LS0tLS1CRUdJTiBQUklW", "LS0tLS1CRUdJTiBSU0EgUFJJ", "LS0tLS1CRUdJTiBFQyBQUklW", "LS0tLS1CRUdJTiBPUEVOU1NI")
	return list
}

const gateBits = 14

// A gateTable maps the hash of three bytes, in either case, to the chain of keywords that may start with them.
// Keywords are numbered from 1, so there is room for 255.
type gateTable struct {
	first    [1 << gateBits]uint8
	next     [256]uint8
	keywords []keyword
}

var theGate = sync.OnceValue(newGate)

func newGate() *gateTable {
	g := &gateTable{keywords: listKeywords()}
	id := uint8(0)
	for _, k := range g.keywords {
		id++
		slot := &g.first[trigram(uint32(k.text[0])|uint32(k.text[1])<<8|uint32(k.text[2])<<16)]
		g.next[id], *slot = *slot, id
	}
	return g
}

// trigram hashes the low three bytes of w: the multiplier's zero byte pushes the fourth out.
func trigram(w uint32) uint32 {
	return (w | 0x202020) * 0x9E377900 >> (32 - gateBits)
}

// find returns the first position from at where a keyword may start, and its chain; 0 when there is none.
func (g *gateTable) find(s string, at int) (int, uint8) {
	for ; at+8 <= len(s); at += 6 {
		b := s[at : at+8]
		lo := uint32(b[0]) | uint32(b[1])<<8 | uint32(b[2])<<16 | uint32(b[3])<<24
		mid := uint32(b[2]) | uint32(b[3])<<8 | uint32(b[4])<<16 | uint32(b[5])<<24
		hi := uint32(b[4]) | uint32(b[5])<<8 | uint32(b[6])<<16 | uint32(b[7])<<24
		if g.first[trigram(lo)]|g.first[trigram(lo>>8)]|g.first[trigram(mid)]|
			g.first[trigram(mid>>8)]|g.first[trigram(hi)]|g.first[trigram(hi>>8)] != 0 {
			break
		}
	}
	for ; at+3 <= len(s); at++ {
		if id := g.first[trigram(uint32(s[at])|uint32(s[at+1])<<8|uint32(s[at+2])<<16)]; id != 0 {
			return at, id
		}
	}
	return at, 0
}
