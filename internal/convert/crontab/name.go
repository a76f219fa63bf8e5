package crontab

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

var (
	commandSeparator = regexp.MustCompile(`&&|[;|(){}]`)
	// Commands that only prepare for the one that does the work.
	preambles = strings.Fields(`cd test [ . source export set umask ulimit sleep command`)
	// Programs that run the one that does the work.
	wrapper = regexp.MustCompile(`^((ba|da|k|z)?sh|python[\d.]*|php[\d.]*|perl|ruby|node|java|env|exec|nice|ionice|nohup|time|timeout|flock|chronic|run-parts)$`)
	// Their options and arguments.
	wrapperArgument = regexp.MustCompile(`^[-\d<>$]|=|\.(lock|lck|pid)$|/lock/`)
	scriptExtension = regexp.MustCompile(`\.((ba|k)?sh|py|pl|rb|php|js|jar)$`)
)

// programOf finds the word that a person would call a command line by.
func programOf(command string) string {
	for _, simple := range commandSeparator.Split(command, -1) {
		for word := range strings.FieldsSeq(simple) {
			word = strings.Trim(word, `"'`)
			base := path.Base(word)
			if slices.Contains(preambles, base) {
				break
			}
			if !wrapper.MatchString(base) && (!wrapperArgument.MatchString(word) || strings.HasPrefix(word, "$HOME/")) {
				return scriptExtension.ReplaceAllString(base, "")
			}
		}
	}
	return "cron"
}
