package redact

import "strings"

// A program takes secrets in ways that no name announces.
type program struct {
	attached string // letters of flags whose secret must be joined to them: mysql -pv
	flags    string // letters of flags that take a secret, joined or as the next argument
	logins   string // letters of flags that take user:password
	divider  byte   // what parts the user from the password, if not a colon
	operand  int    // which operand is a secret, counted from 1
	once     bool   // what follows the secret is another program's
}

var (
	mysql     = program{attached: "p"}
	dashP     = program{flags: "p"}
	sshpass   = program{flags: "p", once: true}
	redis     = program{flags: "a"}
	curl      = program{logins: "uUE", flags: "b"}
	ldap      = program{flags: "ws"}
	ldapQuery = program{flags: "w"}
	openssl   = program{flags: "kK"}
	samba     = program{logins: "U", divider: '%'}
	lftp      = program{logins: "u", divider: ','}
	capitalP  = program{flags: "P"}
	snmp      = program{flags: "cAX"}
	sqlplus   = program{divider: '/'}
	htpasswd  = program{}
	first     = program{operand: 1}
	second    = program{operand: 2}
	third     = program{operand: 3}
	noSecrets = program{}
)

// programOf knows a program by its base name, or by a subcommand that is telling enough.
func programOf(word string) *program {
	switch word = word[strings.LastIndexAny(word, "/=")+1:]; word {
	case "mysql", "mysqldump", "mysqladmin", "mysqlimport", "mysqlcheck", "mysqlshow", "mysqlpump", "mysqlbinlog", "mysqlsh",
		"mysqlslap", "mysql_upgrade", "mariadb", "mariadb-dump", "mariadb-admin", "mariadb-check", "mariadb-backup", "7z", "7za":
		return &mysql
	case "mongo", "mongosh", "mongodump", "mongorestore", "mongoexport", "mongoimport", "mongostat", "login", "useradd", "usermod",
		"cqlsh", "rabbitmqadmin":
		return &dashP
	case "sshpass":
		return &sshpass
	case "redis-cli", "valkey-cli", "keydb-cli":
		return &redis
	case "curl":
		return &curl
	case "ldappasswd":
		return &ldap
	case "ldapsearch", "ldapadd", "ldapmodify", "ldapdelete", "ldapwhoami":
		return &ldapQuery
	case "openssl":
		return &openssl
	case "smbclient", "rpcclient":
		return &samba
	case "lftp":
		return &lftp
	case "ipmitool", "sqlcmd", "zip", "unzip", "mosquitto_pub", "mosquitto_sub":
		return &capitalP
	case "snmpwalk", "snmpget", "snmpset", "snmpbulkwalk", "snmpgetnext", "snmptrap":
		return &snmp
	case "sqlplus":
		return &sqlplus
	case "htpasswd":
		return &htpasswd
	case "wpa_passphrase", "add_user", "change_password", "authenticate_user":
		return &second
	case "com2sec", "createUser":
		return &third
	case "ssh", "scp", "rsync", "mkdir", "psql", "pg_dump", "rabbitmqctl", "docker", "java", "python3", "node", "exec":
		return &noSecrets
	}
	return nil
}

// A command follows the arguments of a command line, wherever they come from.
type command struct {
	program  *program
	prev     string
	operands int
	secretAt int  // which operand is a secret
	next     bool // the next argument is a secret
	login    bool // the next argument is user:password
}

// secretIn takes the next argument and returns where a secret starts in it. It runs to the argument's end.
func (c *command) secretIn(arg string) (from int, found bool) {
	prev, next, login := c.prev, c.next, c.login
	c.prev, c.next, c.login = arg, false, false
	isFlag := len(arg) > 1 && arg[0] == '-'
	switch {
	case next && !strings.HasPrefix(arg, "--") && (!isFlag || len(arg) > 2):
		c.prev = ""
		return 0, true
	case login:
		return c.password(arg, 0)
	case strings.HasPrefix(prev, "-") && all(prev, nameByte) && takesSecret(prev, arg):
		c.prev = ""
		return 0, true
	case isFlag:
		return c.flag(arg)
	}
	// The value of a flag, as in redis-cli -h mysql, is not a new program.
	if p := programOf(arg); p != nil && (c.program == nil || c.program == &noSecrets || c.program == &sshpass || !strings.HasPrefix(prev, "-")) {
		*c = command{program: p, secretAt: p.operand}
		return 0, false
	}
	c.operands++
	switch {
	case c.program == &sqlplus:
		return c.password(arg, 0)
	case c.program == &openssl && arg == "passwd":
		c.secretAt = c.operands + first.operand
	case c.program == &redis && strings.EqualFold(arg, "auth"): // [user] password
		c.next, c.secretAt = true, c.operands+1
	case c.program == &mysql && arg == "password":
		c.next = true
	case prev == "-salt":
		c.operands--
	case c.program == &third && c.operands > c.secretAt:
		return 0, len(arg) >= 8 // createUser NAME SHA phrase AES phrase
	default:
		return 0, c.operands == c.secretAt
	}
	return 0, false
}

func (c *command) flag(arg string) (from int, found bool) {
	p := c.program
	if p == nil {
		return 0, false
	}
	if arg[1] == '-' {
		if n := prefixOf(arg, "--user", "--proxy-user"); n > 0 && (p.logins != "") {
			if c.login = n == len(arg); byteAt(arg, n) == '=' {
				return c.password(arg, n+1)
			}
		}
		return 0, false
	}
	if p == &htpasswd && strings.Contains(arg, "b") { // [file] user password
		if c.secretAt = 3; strings.Contains(arg, "n") {
			c.secretAt = 2
		}
	}
	// In curl -su user:v, the last letter of a cluster takes the value.
	flag, rest := arg[1], arg[2:]
	if p == &curl && all(arg[1:], letter) {
		flag, rest = arg[len(arg)-1], ""
	}
	switch {
	case strings.IndexByte(p.attached, flag) >= 0:
		c.prev = ""
		return 2, rest != "" && (!strings.Contains(rest, ":") || contains(rest, letter)) // not docker's -p3306:3306
	case strings.IndexByte(p.flags, flag) >= 0 && (p != &openssl || rest == ""):
		if p.once {
			c.program = nil
		}
		c.next = rest == ""
		return 2, rest != ""
	case strings.IndexByte(p.logins, flag) >= 0:
		if c.login = rest == ""; !c.login {
			return c.password(arg, 2)
		}
	}
	return 0, false
}

// password finds the password in the user:password that starts at i.
func (c *command) password(arg string, i int) (from int, found bool) {
	divider := byte(':')
	if c.program.divider != 0 {
		divider = c.program.divider
	}
	n := strings.IndexByte(arg[i:], divider)
	return i + n + 1, n >= 0
}

// takesSecret reports whether a long flag's name marks the text after it as a secret.
func takesSecret(flag, text string) bool {
	if byteAt(text, 0) == '-' && (byteAt(text, 1) == '-' || !is(text, 2, alnum)) || prefixOf(text, "env:", "file:", "fd:", "| ", "; ", "&& ", "> ") > 0 {
		return false
	}
	return Sensitive(flag) || (flag == "-passin" || flag == "-passout") && strings.HasPrefix(text, "pass:") ||
		flag == "--auth" && strings.Contains(text[:min(len(text), maxName)], ":")
}

// argument masks the secret in text[from:to], one whole argument of a command.
func (sc *scanner) argument(c *command, from, to int) {
	arg := sc.text[from:to]
	if classify(c.prev) == hint && strings.HasPrefix(c.prev, "-") {
		sc.maskValue(span{from, to}, hint)
	}
	if i, found := c.secretIn(arg); found {
		sc.maskValue(span{from + i, to}, password)
	} else if eq := skip(arg, 0, nameByte); byteAt(arg, eq) == '=' && Sensitive(arg[:eq]) && !hasSuffixFold(arg[:eq+min(2, len(arg)-eq)], "pwd=/") {
		sc.maskValue(span{from + eq + 1, to}, password)
	}
}

// commandLine follows a command in text, if the keyword at at is in a program's name.
func (sc *scanner) commandLine(at int) int {
	s := sc.s
	from, i := min(at, wordStart(s, skipBack(s, at, nameByte))), skip(s, at, nameByte)
	p := programOf(s[from:i])
	if p == nil || !is(s, i, blank|quote) && quoteAt(s, i) == "" {
		return i
	}
	if s[from:i] == "login" && !endsWith(s[:from], "docker ", "podman ", "buildah ", "skopeo ", "registry ", "nerdctl ", "az ", "oc ", "cf ", `",`, `", `) {
		return i
	}
	c := command{program: p, secretAt: p.operand}
	if q := quoteAt(s, i); q != "" {
		return sc.quotedArguments(&c, i+len(q))
	}
	// Quotations are entered, not skipped, as they may hold a command of their own.
	inQuote := false
	for i = skip(s, i, blank); i < len(s); i = skip(s, i, blank) {
		end := until(s, i, blank)
		word := s[i:end]
		if !inQuote && (word == ";" || word == "|" || word == "&&" || word == "||") {
			break
		}
		open := len(quoteAt(s[:end], i))
		if secret, found := c.secretIn(word[open:]); found {
			v := shellValue(s, i+open+secret)
			if open > 0 {
				v = span{i + open + secret, max(i+open+secret, shellValue(s, i).to)}
			}
			sc.maskValue(v, password)
			end = until(s, max(end, v.to), blank)
		} else if count(word, quote)%2 == 1 {
			inQuote = !inQuote
		}
		if i = end; !inQuote && s[end-1] == ';' {
			break
		}
	}
	return i
}

// quotedArguments follows a command written as a list of strings, from i after its program.
func (sc *scanner) quotedArguments(c *command, i int) int {
	s := sc.s
	for {
		i = skip(s, i+prefixOf(s[i:], `,"Args":[`, `,"args":[`, ","), blank)
		q := quoteAt(s, i)
		if q == "" {
			return i
		}
		v := quoted(s, i, q)
		if strings.Contains(s[v.from:v.to], " -") && !c.next && !c.login {
			return i // a command of its own
		}
		sc.argument(c, v.from, v.to)
		i = min(len(s), v.to+len(q))
	}
}

// pipedLogin masks what echo feeds to a program that reads a password, as in echo user:v | chpasswd.
func (sc *scanner) pipedLogin(at int) int {
	floor := max(sc.line.from, sc.done[rulePipedLogin], at-2*maxName)
	pipe := strings.LastIndexByte(sc.s[floor:at], '|')
	if pipe < 0 {
		return at
	}
	s := strings.TrimRight(sc.s[:floor+pipe], " ")
	if echo := strings.LastIndex(s[min(floor, len(s)):], "echo "); echo >= 0 {
		i := floor + echo + len("echo ")
		v := shellValue(s, i+prefixOf(s[i:], "-n ", "-e "))
		if strings.HasPrefix(sc.s[at:], "chpasswd") {
			v.from += strings.IndexByte(s[v.from:v.to], ':') + 1
		}
		sc.maskValue(v, password)
	}
	return at
}
