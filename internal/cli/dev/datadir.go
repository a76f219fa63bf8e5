//go:build unix

package dev

import (
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/tejun-scheduler/tejun/internal/agent/host"
)

const envFile = "env"

// A dataDir is the data directory, locked.
type dataDir struct{ *os.File }

func openDir(path string) (*dataDir, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(path, 0o700); err != nil {
		return nil, err
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	dir := &dataDir{file}
	err = host.Lock(file)
	if errors.Is(err, host.ErrLocked) {
		err = fmt.Errorf("another `tejun dev` is using %s", path)
	} else if err == nil {
		err = dir.removeEnv() // left by one that was killed
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return dir, nil
}

func (d *dataDir) join(name string) string { return filepath.Join(d.Name(), name) }

func (d *dataDir) close() error { return errors.Join(d.removeEnv(), d.Close()) }

// secrets returns the master key and the admin's token, which are made at the first start.
func (d *dataDir) secrets() (masterKey, token string, err error) {
	key := make([]byte, 32)
	_, _ = rand.Read(key) // it never fails
	if masterKey, err = d.keep("master-key", base64.StdEncoding.EncodeToString(key)); err != nil {
		return "", "", err
	}
	token, err = d.keep("token", rand.Text()+rand.Text())
	return masterKey, token, err
}

// keep returns the text of a file, which starts as fresh.
func (d *dataDir) keep(name, fresh string) (string, error) {
	text, err := os.ReadFile(d.join(name))
	if errors.Is(err, fs.ErrNotExist) {
		return fresh, d.write(name, fresh+"\n")
	}
	return strings.TrimSpace(string(text)), err
}

const envStart = "export TEJUN_URL="

func (d *dataDir) writeEnv(url, token string) error {
	if strings.Contains(url, "[") {
		url = "'" + url + "'" // to a shell, an IPv6 address is a pattern
	}
	return d.write(envFile, envStart+url+"\nexport TEJUN_TOKEN="+token+"\n")
}

// removeEnv makes sure that the file means "ready". It spares one that is somebody else's.
func (d *dataDir) removeEnv() error {
	text, err := os.ReadFile(d.join(envFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if !strings.HasPrefix(string(text), envStart) {
		return errors.Join(err, fmt.Errorf("%s was not written by `tejun dev`: give --data a directory of its own", d.join(envFile)))
	}
	return os.Remove(d.join(envFile))
}

func (d *dataDir) write(name, text string) error {
	file, err := host.ReplaceFile(d.join(name), []byte(text))
	if err != nil {
		return err
	}
	return file.Close()
}
