package task

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// onWindows is a constant, so other systems pay nothing for what depends on it, and can still test that.
const onWindows = runtime.GOOS == "windows"

// onWindowsHost reports whether the task's files and processes are those of Windows.
func (t *run) onWindowsHost() bool { return onWindows && t.Remote == nil }

// systemVariables are those that Windows gives every process, and that its programs rely on.
var systemVariables = strings.Fields(`ALLUSERSPROFILE APPDATA COMMONPROGRAMFILES COMMONPROGRAMFILES(X86) COMMONPROGRAMW6432
	COMPUTERNAME COMSPEC HOMEDRIVE HOMEPATH LOCALAPPDATA NUMBER_OF_PROCESSORS OS PATHEXT PROCESSOR_ARCHITECTURE PROGRAMDATA
	PROGRAMFILES PROGRAMFILES(X86) PROGRAMW6432 PSMODULEPATH PUBLIC SYSTEMDRIVE SYSTEMROOT TEMP TMP USERDNSDOMAIN USERDOMAIN
	USERNAME USERPROFILE WINDIR`)

// windowsVariables adds the system's variables to a task's own. Names have no case there, so each is put in capitals.
func windowsVariables(own map[string]string, getenv func(string) string) (map[string]string, error) {
	all := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(own)) {
		capitals := strings.ToUpper(name)
		if _, taken := all[capitals]; taken {
			return nil, aborted("env has %s twice: on Windows, the case of a name makes no difference", capitals)
		}
		all[capitals] = own[name]
	}
	for _, name := range systemVariables {
		if _, given := all[name]; !given && getenv(name) != "" {
			all[name] = getenv(name)
		}
	}
	return all, nil
}

// resolveOnWindows cleans the path, as Windows itself would. \in and D:in are taken as the agent's own process takes them.
func resolveOnWindows(dir, path string) string {
	if filepath.VolumeName(path) == "" && !os.IsPathSeparator(path[0]) {
		return filepath.Join(dir, path)
	}
	absolute, _ := filepath.Abs(path)
	return cmp.Or(absolute, path)
}

// programExtensions are those of the files that Windows can start, in the order in which cmd tries them.
var programExtensions = []string{".com", ".exe", ".bat", ".cmd"}

// findWindowsProgram adds an extension if there is none. Unlike cmd, it looks for a bare name on PATH alone.
func findWindowsProgram(program, search, dir string) (string, error) {
	if strings.ContainsAny(program, `\/:`) {
		path := resolve(dir, program)
		if found := withProgramExtension(path); found != "" {
			return found, nil
		}
		if _, err := os.Stat(path); err == nil {
			return "", aborted("the agent may not run %s: only .com, .exe, .bat and .cmd are programs, so name its interpreter", path)
		}
		return path, nil // explainStart says what is missing
	}
	for _, place := range filepath.SplitList(search) {
		if place == "" {
			continue
		}
		if path := withProgramExtension(resolve(dir, filepath.Join(place, program))); path != "" {
			return path, nil
		}
	}
	return "", aborted("there is no program %q on PATH (%s)", program, search)
}

func withProgramExtension(path string) string {
	extensions := programExtensions
	if slices.Contains(extensions, strings.ToLower(filepath.Ext(path))) {
		extensions = []string{""}
	}
	for _, extension := range extensions {
		if info, err := os.Stat(path + extension); err == nil && !info.IsDir() {
			return path + extension
		}
	}
	return ""
}
