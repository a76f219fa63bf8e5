package spec

import (
	"regexp"
	"slices"
)

// agentVariables are those that the agent gives each process.
var agentVariables = []string{
	"TEJUN_REQUEST_ID", "TEJUN_PATH", "TEJUN_ATTEMPT", "TEJUN_BUSINESS_DATE", "TEJUN_INPUT_LIST", "TEJUN_INPUT", "TEJUN_OUTPUT",
}

func (p *Process) check(c *checker, at string) {
	c.environment(at+".env", p.Env)
	c.outputRules(at+".fail_on_output", p.FailOnOutput)
	c.outputRules(at+".warn_on_output", p.WarnOnOutput)
	if p.Encoding != "" {
		if _, err := FindEncoding(p.Encoding); err != nil {
			c.failf(at+".encoding", "%.80q is not a known encoding: write one such as Shift_JIS, EUC-JP, GBK or windows-1252",
				p.Encoding)
		}
	}
	if len(p.WarningCodes)+len(p.FailureCodes) == 0 {
		return
	}
	listOf := map[int]string{}
	if len(p.SuccessCodes) == 0 && c.known(at+".success_codes") {
		listOf[0] = "success_codes, which is [0] unless it is given"
	}
	c.exitCodes(at, "success_codes", p.SuccessCodes, listOf)
	c.exitCodes(at, "warning_codes", p.WarningCodes, listOf)
	c.exitCodes(at, "failure_codes", p.FailureCodes, listOf)
}

// maxOutputRules bounds the work that an agent does for each line of a log.
const maxOutputRules = 100

func (c *checker) outputRules(at string, patterns []string) {
	if len(patterns) > maxOutputRules {
		c.failf(at, "%d items are over the limit of %d", len(patterns), maxOutputRules)
		return
	}
	for i, pattern := range patterns {
		if _, err := regexp.Compile(pattern); err != nil {
			c.failf(ItemAt(at, i), "is not a regular expression: %.200v", err)
		} else if pattern == "" {
			c.failf(ItemAt(at, i), "must not be empty: it would match every line")
		}
	}
}

// exitCodes refuses a code that another list has taken, and takes the rest.
func (c *checker) exitCodes(at, list string, codes []int, listOf map[int]string) {
	for i, code := range codes {
		at := ItemAt(Within(at, list), i)
		if other := listOf[code]; other != "" && other != list {
			c.failf(at, "%d is also in %s", code, other)
		} else if c.known(at) {
			listOf[code] = list
		}
	}
}

func (c *checker) environment(at string, env map[string]string) {
	for _, name := range sortedKeys(env) {
		if name == "" || !madeOf(name, "_.-") || (!isLetter(name[0]) && name[0] != '_') {
			c.failf(Within(at, name), "is not the name of a variable: use a letter or _, then letters, digits and _")
		} else if slices.Contains(agentVariables, name) {
			c.failf(Within(at, name), "the agent sets this variable")
		}
	}
}
