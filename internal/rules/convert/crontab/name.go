package crontab

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

var (
	// Parts that say nothing of the work: a substitution, a one-liner that pauses, the user to become, a quoted setting.
	aside            = regexp.MustCompile(`\$\([^()]*\)|\bperl -e 'sleep[^']*'|\bsudo -u \S+|\b\w+=("[^"]*"|'[^']*')`)
	lockFile         = regexp.MustCompile(`\bflock( +-\S+( +[\d.]+)?)* +/\S+`)
	commandSeparator = regexp.MustCompile(`&&|[;|(){}]`)
	// Commands that only prepare for the one that does the work.
	preambles = strings.Fields(`cd test [ . source export set umask ulimit sleep command for fi done`)
	// Words of the shell that a command follows.
	keywords = strings.Fields(`if then else while do !`)
	// Programs that run the one that does the work.
	wrapper = regexp.MustCompile(`^((ba|da|k|z)?sh|python[\d.]*|php[\d.]*|perl|ruby|node|java|` +
		`env|exec|nice|ionice|nohup|time|timeout|flock|chronic|sudo|run-parts)$`)
	// Their options and arguments.
	wrapperArgument = regexp.MustCompile(`^[-\d<>$]|=|\.(lock|lck|pid)$|/lock/`)
	scriptExtension = regexp.MustCompile(`\.((ba|k)?sh|py|pl|rb|php|js|jar)$`)
)

// programOf finds the word that a person would call a command line by.
func programOf(command string) string {
	command = lockFile.ReplaceAllString(command, "flock")
	for _, simple := range commandSeparator.Split(aside.ReplaceAllString(command, ""), -1) {
		for word := range strings.FieldsSeq(simple) {
			word = strings.Trim(word, `"'`)
			base := path.Base(word)
			if slices.Contains(preambles, base) {
				break
			}
			isArgument := wrapperArgument.MatchString(word) && !strings.HasPrefix(word, "$HOME/")
			if !slices.Contains(keywords, word) && !wrapper.MatchString(base) && !isArgument {
				return scriptExtension.ReplaceAllString(base, "")
			}
		}
	}
	return "cron"
}
