package task

import (
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode/utf16"

	"golang.org/x/text/encoding"

	"github.com/tejun-scheduler/tejun/internal/agent/host"
	"github.com/tejun-scheduler/tejun/server/spec"
)

// windowsScript fits a script to its interpreter. The variables are the task's values, which must stay data.
func windowsScript(shell *spec.Shell, variables environment) (scriptFile, error) {
	text := unixText(shell.Script)
	interpreter := shell.Interpreter
	switch hasShebang := strings.HasPrefix(strings.TrimSpace(text), "#!"); {
	case len(interpreter) > 0:
	case shell.NamesInterpreter():
		interpreter = withoutUnixPath(shell.CommandLine())
	case hasShebang:
		return scriptFile{}, aborted("the script's #! line names no Unix path, and cmd would run it: name the program in interpreter")
	default:
		interpreter = []string{"cmd"}
	}
	charset, err := findEncoding(shell.Encoding)
	if err != nil {
		return scriptFile{}, err
	}
	switch strings.TrimSuffix(host.ProgramName(interpreter[0]), ".exe") {
	case "cmd":
		return cmdScript(interpreter, text, charset, variables)
	case "powershell", "pwsh":
		return powerShellScript(interpreter, text, charset), nil
	}
	return scriptFile{interpreter: interpreter, extension: ".script", text: text}, nil
}

// withoutUnixPath makes python3 of /usr/bin/python3 and of /usr/bin/env python3, to be found on PATH.
func withoutUnixPath(words []string) []string {
	words[0] = path.Base(words[0])
	for len(words) > 1 && (words[0] == "env" || words[0] == "-S") {
		words = words[1:]
	}
	return words
}

// scriptVariable holds the script's path, which thus needs no quoting for either shell.
const scriptVariable = "TEJUN_SCRIPT"

const utf8CodePage = 65001

// codePageOf returns the code page of an encoding. For one that has none it returns that of UTF-8.
func codePageOf(charset encoding.Encoding) int {
	for _, page := range []int{437, 850, 852, 866, 874, 932, 936, 949, 950, 1250, 1251, 1252, 1253, 1254, 1255, 1256, 1257, 1258} {
		if known, _ := spec.FindEncoding(fmt.Sprint("cp", page)); known == charset {
			return page
		}
	}
	return utf8CodePage
}

// longestCmdVariable is in UTF-16 units. cmd takes a longer variable for one that is not set.
const longestCmdVariable = 8191

// delayedVariable is a !NAME!. Without one, delayed expansion stays off, since it would eat every other ! in the script.
var delayedVariable = regexp.MustCompile(`![A-Za-z_][\w.%-]*(:[^!\n]*)?!`)

// cmdScript sets the code page of the task's console, in which cmd reads the script and writes its output.
func cmdScript(interpreter []string, text string, charset encoding.Encoding, variables environment) (scriptFile, error) {
	if err := checkCmdVariables(text, variables); err != nil {
		return scriptFile{}, err
	}
	if len(interpreter) == 1 {
		expansion := "/v:off"
		if delayedVariable.MatchString(text) {
			expansion = "/v:on"
		}
		interpreter = []string{interpreter[0], "/d", "/q", "/e:on", expansion, "/c"}
	}
	if !strings.EqualFold(interpreter[len(interpreter)-1], "/c") {
		return scriptFile{}, aborted("an interpreter that gives cmd options must end in /c")
	}
	interpreter = append(slices.Clip(interpreter), `"%`+scriptVariable+`%"`+host.PassExitCode)
	page := codePageOf(charset)
	if page != utf8CodePage {
		var err error
		text, err = charset.NewEncoder().String(text)
		if err != nil {
			return scriptFile{}, aborted("the script has a character that its encoding, code page %d, lacks", page)
		}
	}
	// chcp would swallow the task's standard input.
	setPage := fmt.Sprintf(`@"%%SystemRoot%%\System32\chcp.com" %d <nul >nul`+"\n", page)
	return scriptFile{interpreter: interpreter, extension: ".cmd", text: batchText(setPage + text), variable: scriptVariable}, nil
}

// checkCmdVariables refuses a script that would run a value. cmd puts %NAME% into a line before it parses that, and !NAME! after.
func checkCmdVariables(text string, variables environment) error {
	text = strings.ToUpper(text)
	reads := func(name, sign string) bool {
		name = sign + strings.ToUpper(name)
		return strings.Contains(text, name+sign) || strings.Contains(text, name+":")
	}
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		value := variables[name]
		switch {
		case reads(name, "%") && strings.ContainsAny(value, "&|<>^()\"%!\r\n"):
			return aborted("cmd would take a part of the value of %%%s%% for code: write !%[1]s!", name)
		case (reads(name, "%") || reads(name, "!")) && len(utf16.Encode([]rune(value))) > longestCmdVariable:
			return aborted("the script reads %s, whose value is over cmd's limit of %d characters; pass it by stdin",
				name, longestCmdVariable)
		}
	}
	return nil
}

// powerShellStart makes an error end the script, >> write what TEJUN_OUTPUT is read as, and the last program's exit code count.
const powerShellStart = `$ErrorActionPreference = 'Stop'; $ProgressPreference = 'SilentlyContinue'; ` +
	`$PSDefaultParameterValues['Out-File:Encoding'] = 'utf8'; ` +
	`$OutputEncoding = [Console]::OutputEncoding = %s; & $env:` + scriptVariable + `; exit $LASTEXITCODE`

func powerShellScript(interpreter []string, text string, charset encoding.Encoding) scriptFile {
	// Without the mark, Windows PowerShell reads a script in the host's code page.
	script := scriptFile{interpreter: interpreter, extension: ".ps1", text: byteOrderMark + text}
	if len(interpreter) > 1 {
		return script
	}
	output := "New-Object Text.UTF8Encoding $false"
	if page := codePageOf(charset); page != utf8CodePage {
		output = fmt.Sprintf("[Text.Encoding]::GetEncoding(%d)", page)
	}
	script.variable = scriptVariable
	script.interpreter = []string{
		interpreter[0], "-NoProfile", "-NonInteractive", "-ExecutionPolicy", "Bypass",
		"-Command", fmt.Sprintf(powerShellStart, output),
	}
	return script
}

// batchText has CRLF, without which cmd may miss a label, and no byte order mark, which it would take for a command.
func batchText(text string) string { return strings.ReplaceAll(unixText(text), "\n", "\r\n") }

// windowsFileText makes a job's batch file or PowerShell script fit to run.
func windowsFileText(name, text string) string {
	switch {
	case host.IsBatchFile(name):
		return batchText(text)
	case strings.EqualFold(path.Ext(name), ".ps1"):
		return byteOrderMark + strings.TrimPrefix(text, byteOrderMark)
	}
	return text
}
