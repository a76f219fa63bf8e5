package draft

import (
	"regexp"
	"slices"
	"strings"
)

const (
	// literal is the start of a value that is written out, and does not come from a variable, a parameter or a command.
	literal = `\\?['"]?[^\s$%'"\x60\\<>|;&]`
	// arguments skips to a later word of the same command.
	arguments  = `(?:\s[^|;&\n]*)?\s`
	secretWord = `(?:password|passwd|passphrase|[_-]pass|storepass|sshpass|_pwd|secret|token|(?:api|access|secret|private)[_-]?key)`
)

// A secretForm is a way in which programs take a secret.
type secretForm struct {
	cues    []string // a text that matches has one of these, in some case; they are far quicker to look for
	pattern *regexp.Regexp
}

func form(cues, pattern string) secretForm {
	return secretForm{strings.Fields(cues), regexp.MustCompile(pattern)}
}

const secretCues = "pass pwd secret token key"

var secretForms = []secretForm{
	form(secretCues, `(?i)`+secretWord+`(?:=|\\?['"]\s*:\s*)`+literal),
	form("pwd= pass= pw=", `(?i)(?:;pwd|\bpass|\bpw)=`+literal),
	form(secretCues, `(?i)\s-[\w-]*`+secretWord+`\s+['"]?[^\s$%'"\x60<>|;&-]`),
	form("authorization:", `(?i)authorization:\s*\w+\s+`+literal),
	form(secretCues, `(?i)\b[\w-]+-(?:key|token|secret):\s*`+literal),
	form("://", `://[^\s/:@]*:[^\s/@$%][^\s/@]*@`),
	form("mysql mariadb 7z rar", `\b(?:mysql|mariadb|7z|rar\b|unrar)[\w-]*`+arguments+`-p`+literal),
	form("sshpass mongo login", `\b(?:sshpass|mongo\w*|(?:docker|podman|az|oc) login)`+arguments+`-p\s*`+literal),
	form("sql bcp zip ipmitool", `\b(?:sqlcmd|bcp|isql|osql|zip|unzip|ipmitool)`+arguments+`-P\s*`+literal),
	form("redis-cli", `\bredis-cli`+arguments+`-a\s+`+literal),
	form("ldap", `\bldap[a-z]+`+arguments+`-[a-zA-Z]*w\s*`+literal),
	form("openssl", `\bopenssl`+arguments+`(?:-k\s+|pass:)`+literal),
	form("curl lftp http smbclient",
		`\b(?:curl|lftp|http|smbclient)`+arguments+`(?:-[a-zA-Z]*[uU]|--(?:proxy-)?user|--auth)[\s=]*['"]?[^\s:,%/]+[:,%]`+literal),
	// Oracle's user/password: before an @, after its tools' names and options, and in CONNECT.
	form("@", `(?:^|[\s='"])[\w$#{}]+/(?:[^\s$%/@'"\\][^\s/@]*|\\?"[^"$%]+")@[\w$%/(]`),
	form("sql rman dgmgrl exp imp userid= conn",
		`(?i)(?:\b(?:sqlplus|sqlldr|sqlcl|rman|dgmgrl|(?:exp|imp)(?:dp)?)(?:\s+-\w+)*\s+|\buserid=|`+
			`\b(?:rman\s.*(?:target|catalog)|conn(?:ect)?(?:\s+target)?)[\s=]+)\\?['"]*[\w$#{}]+/`+literal),
	form("identified connect", `(?i)\b(?:identified\s+by|connect\s+to\s.*\susing)\s+`+literal),
	// Tokens that show what they are.
	form("gh github_pat_ glpat- xox akia hooks.slack key-----",
		`\b(?:gh[pousr]_\w{20}|github_pat_\w|glpat-\w|xox[abprs]-\w|AKIA[A-Z0-9]{16})|hooks\.slack\.com/services/\w|PRIVATE KEY-----`),
}

const moveSecret = "move it to a tejun_credential before you commit this"

// FlagSecret adds a to-do if the words, which together are a command, a script or a setting, seem to spell out a secret.
func (d *Draft) FlagSecret(item *Item, at Place, what string, words ...string) {
	if HoldsSecret(strings.Join(words, " ")) {
		d.Lose(item, at, "%s seems to hold a secret in plain text: "+moveSecret, what)
	}
}

// HoldsSecret reports whether a text seems to spell out a password or a token.
func HoldsSecret(text string) bool {
	lower := strings.ToLower(text)
	inText := func(cue string) bool { return strings.Contains(lower, cue) }
	return slices.ContainsFunc(secretForms, func(f secretForm) bool {
		return slices.ContainsFunc(f.cues, inText) && f.pattern.MatchString(text)
	})
}

var (
	secretName = regexp.MustCompile(`(?i)passw|passphrase|(^|_|db|ssh)pass$|pwd$|_pw$|secret|token|(_|api)key$`)
	// A variable such as DB_LOGIN=scott/tiger.
	loginName = regexp.MustCompile(`(?i)conn|login|logon|user|cred|auth`)
	login     = regexp.MustCompile(`^[\w.@-]+[/:][^\s/$]+$`)
)

// FlagSecretVariable adds a to-do if an environment variable seems, by its name or its value, to hold a secret.
func (d *Draft) FlagSecretVariable(item *Item, at Place, name, value string) {
	if secretName.MatchString(name) || HoldsSecret(name+"="+value) || loginName.MatchString(name) && login.MatchString(value) {
		d.Lose(item, at, "%s looks like a secret, and is in plain text: "+moveSecret, name)
	}
}
