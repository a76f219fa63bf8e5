package agent

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/tejun-scheduler/tejun/internal/agent/host"
	"github.com/tejun-scheduler/tejun/server/spec"
)

// A dataDir is one process's: state/ is the agent's alone, and work/ is for its tasks.
type dataDir struct {
	path    string
	process string
	fresh   bool // no process has had this id before
	lock    *os.File

	// instance stands for this very directory during this boot of its host. A copy has another.
	instance string
	// resumed means that the last agent here had the same instance. The lock then proves that it has ended.
	resumed bool
}

// dataFormat is the version of what state/ holds, the journal above all. Raise it with any change that an older
// agent would misread. A directory with no file named format has version 1.
const dataFormat = 1

func openDataDir(path string) (d *dataDir, err error) {
	if path == "" {
		return nil, errors.New("an agent needs a data directory: set --data")
	}
	d = &dataDir{}
	if d.path, err = filepath.Abs(path); err != nil {
		return nil, err
	}
	if err := d.checkFormat(); err != nil {
		return nil, err
	}
	if err = os.MkdirAll(d.path, 0o711); err == nil {
		err = host.MakePrivateDir(d.state(""))
	}
	if err == nil {
		err = os.MkdirAll(d.logs(), 0o700)
	}
	if err == nil {
		d.lock, err = os.OpenFile(d.state("lock"), os.O_RDWR|os.O_CREATE, 0o600)
	}
	if err != nil {
		return nil, fmt.Errorf("the data directory: %w", err)
	}
	err = host.Lock(d.lock)
	if errors.Is(err, host.ErrLocked) {
		err = fmt.Errorf("another agent runs in %s: give each its own --data", d.path)
	} else if err == nil {
		err = d.readProcess()
	}
	if err == nil {
		err = d.readInstance()
	}
	if err != nil {
		d.close()
		return nil, err
	}
	return d, nil
}

func (d *dataDir) checkFormat() error {
	text, err := os.ReadFile(d.state("format"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("the data directory: %w", err)
	}
	format, err := strconv.Atoi(strings.TrimSpace(string(text)))
	if err != nil {
		return fmt.Errorf("%s holds no version number", d.state("format"))
	}
	if format > dataFormat {
		return fmt.Errorf("the journal in %s has format version %d and this tejun knows only up to %d; upgrade tejun",
			d.path, format, dataFormat)
	}
	return nil
}

func (d *dataDir) readInstance() error {
	lock, err := d.lock.Stat()
	if err != nil {
		return fmt.Errorf("the data directory: %w", err)
	}
	sum := sha256.Sum256(fmt.Append(nil, host.BootID(), host.InodeOf(d.lock.Name(), lock)))
	d.instance = hex.EncodeToString(sum[:8])
	last, _ := os.ReadFile(d.state("instance")) // without it, a server is asked
	d.resumed = d.fresh || strings.TrimSpace(string(last)) == d.instance
	if d.fresh {
		d.recordInstance()
	}
	return nil
}

// recordInstance may fail, as on a full disk. The next start then asks a server again.
func (d *dataDir) recordInstance() {
	_ = d.write("format", strconv.Itoa(dataFormat))
	_ = d.write("instance", d.instance)
}

func (d *dataDir) write(name, line string) error {
	file, err := host.ReplaceFile(d.state(name), []byte(line+"\n"))
	if err != nil {
		return fmt.Errorf("the data directory: %w", err)
	}
	return file.Close()
}

func (d *dataDir) readProcess() error {
	text, err := os.ReadFile(d.state("process"))
	d.fresh = errors.Is(err, fs.ErrNotExist)
	if !d.fresh {
		d.process = strings.TrimSpace(string(text))
		if err == nil && !spec.IsName(d.process) {
			return fmt.Errorf("%s holds no process id: remove it to start as a new process", d.state("process"))
		}
		return err
	}
	d.process = strings.ToLower(rand.Text()[:16])
	return d.write("process", d.process)
}

func (d *dataDir) state(name string) string { return filepath.Join(d.path, "state", name) }
func (d *dataDir) journal() string          { return d.state("journal") }
func (d *dataDir) logs() string             { return d.state("logs") }
func (d *dataDir) close()                   { d.lock.Close() }
