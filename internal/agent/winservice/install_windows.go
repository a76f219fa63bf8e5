package winservice

import (
	"crypto/sha1" //nolint:gosec // Windows derives a service's SID with it
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unicode/utf16"

	"golang.org/x/sys/windows"
	"golang.org/x/sys/windows/svc"
	"golang.org/x/sys/windows/svc/eventlog"
	"golang.org/x/sys/windows/svc/mgr"

	"github.com/tejun-scheduler/tejun/internal/agent/host"
)

// fullAccess is FILE_ALL_ACCESS.
const fullAccess = windows.STANDARD_RIGHTS_REQUIRED | windows.SYNCHRONIZE | 0x1ff

// A Service is this program with some arguments.
type Service struct {
	Name    string
	Args    []string
	DataDir string
	Reads   []string // the files that it must be able to read
}

// Install makes a service that starts with the host, and again after a failure. Tasks run as its account,
// so that is a virtual one with an ordinary user's rights, and not LocalSystem.
func (s Service) Install(warn func(error)) error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	manager, err := connect()
	if err != nil {
		return err
	}
	defer manager.Disconnect() //nolint:errcheck // nothing depends on it
	service, err := manager.CreateService(s.Name, program, mgr.Config{
		DisplayName: "Tejun agent (" + s.Name + ")", Description: "Runs the tasks of the Tejun batch scheduler.",
		StartType: mgr.StartAutomatic, ServiceStartName: `NT SERVICE\` + s.Name,
	}, s.Args...)
	if errors.Is(err, windows.ERROR_SERVICE_EXISTS) {
		return fmt.Errorf("there is a service %s already: remove it first, or choose another --service-name", s.Name)
	} else if err != nil {
		return fmt.Errorf("creating the service %s: %w", s.Name, err)
	}
	defer service.Close()
	if err := s.setUp(); err != nil {
		return errors.Join(fmt.Errorf("setting up the service %s: %w", s.Name, err), service.Delete())
	}
	if err := restartAfterFailures(service); err != nil {
		warn(fmt.Errorf("the service will not start again after a failure: %w", err))
	}
	return nil
}

func restartAfterFailures(service *mgr.Service) error {
	const forgetFailuresAfter = 3600 // seconds
	restart := []mgr.RecoveryAction{{Type: mgr.ServiceRestart, Delay: 5 * time.Second}}
	if err := service.SetRecoveryActions(restart, forgetFailuresAfter); err != nil {
		return err
	}
	return service.SetRecoveryActionsOnNonCrashFailures(true)
}

func (s Service) setUp() error {
	if err := s.grantFiles(); err != nil {
		return err
	}
	_ = eventlog.Remove(s.Name) // one may be left from an earlier service
	return eventlog.InstallAsEventCreate(s.Name, eventlog.Error|eventlog.Warning|eventlog.Info)
}

func (s Service) grantFiles() error {
	account, err := sidOf(s.Name)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(s.DataDir), 0o700); err != nil {
		return err
	}
	if err := host.MakePrivateDir(s.DataDir); err != nil {
		return err
	}
	// An agent that has run here before has made the last two, which inherit nothing.
	for _, dir := range []string{s.DataDir, filepath.Join(s.DataDir, "state"), filepath.Join(s.DataDir, "work")} {
		err := grant(dir, account, fullAccess, windows.SUB_CONTAINERS_AND_OBJECTS_INHERIT)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("%s: %w", dir, err)
		}
	}
	for _, file := range s.Reads {
		if err := grant(file, account, windows.FILE_GENERIC_READ, windows.NO_INHERITANCE); err != nil {
			return fmt.Errorf("%s: %w", file, err)
		}
	}
	return nil
}

// sidOf is that of NT SERVICE\name, as sc.exe showsid gives it.
func sidOf(name string) (*windows.SID, error) {
	text, _ := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune(strings.ToUpper(name))))
	sum, sid := sha1.Sum(text), "S-1-5-80" //nolint:gosec // as above
	for i := 0; i < len(sum); i += 4 {
		sid += fmt.Sprint("-", binary.LittleEndian.Uint32(sum[i:]))
	}
	return windows.StringToSid(sid)
}

// grant adds to a file's access list.
func grant(path string, to *windows.SID, access windows.ACCESS_MASK, inheritance uint32) error {
	security, err := windows.GetNamedSecurityInfo(path, windows.SE_FILE_OBJECT, windows.DACL_SECURITY_INFORMATION)
	if err != nil {
		return err
	}
	list, _, err := security.DACL()
	if err != nil || list == nil { // with no list, everyone has access
		return err
	}
	list, err = windows.ACLFromEntries([]windows.EXPLICIT_ACCESS{{
		AccessPermissions: access, AccessMode: windows.GRANT_ACCESS, Inheritance: inheritance,
		Trustee: windows.TRUSTEE{TrusteeForm: windows.TRUSTEE_IS_SID, TrusteeValue: windows.TrusteeValueFromSID(to)},
	}}, list)
	if err != nil {
		return err
	}
	return windows.SetNamedSecurityInfo(path, windows.SE_FILE_OBJECT, windows.DACL_SECURITY_INFORMATION, nil, nil, list, nil)
}

// Remove deletes a service that has stopped. Its data directory stays.
func Remove(name string) error {
	manager, err := connect()
	if err != nil {
		return err
	}
	defer manager.Disconnect() //nolint:errcheck // nothing depends on it
	service, err := manager.OpenService(name)
	if err != nil {
		return fmt.Errorf("the service %s: %w", name, err)
	}
	defer service.Close()
	if status, err := service.Query(); err == nil && status.State != svc.Stopped {
		return fmt.Errorf("the service %s has not stopped: run sc.exe stop %[1]s, and wait for its tasks", name)
	}
	if err := service.Delete(); err != nil {
		return fmt.Errorf("removing the service %s: %w", name, err)
	}
	_ = eventlog.Remove(name) // it does no harm if it stays
	return nil
}

func connect() (*mgr.Mgr, error) {
	manager, err := mgr.Connect()
	if err != nil {
		return nil, fmt.Errorf("only an administrator can manage services: %w", err)
	}
	return manager, nil
}
