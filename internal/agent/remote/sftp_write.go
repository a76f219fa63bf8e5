package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"

	"github.com/pkg/sftp"
)

// An sftpDestination is written under a hidden name beside its target, and takes the target's at once.
type sftpDestination struct {
	*io.PipeWriter
	host     *Host
	lease    *sftpLease
	file     *sftp.File
	target   string
	replaced fs.FileInfo
	hasModes bool // the server lets permissions be set, which not all do
	done     chan struct{}
	failure  error // of the writes, once done
	ended    bool
}

// Create implements Files.
func (h *Host) Create(ctx context.Context, name, hidden string, remember func(Partial) error) (Destination, error) {
	lease, err := h.leaseSFTP(ctx)
	if err != nil {
		return nil, err
	}
	d := &sftpDestination{host: h, lease: lease, target: name, done: make(chan struct{})}
	if err := d.begin(hidden, remember); err != nil {
		lease.release()
		return nil, err
	}
	reader, writer := io.Pipe()
	d.PipeWriter = writer
	go func() {
		defer close(d.done)
		_, err := d.file.ReadFromWithConcurrency(reader, 0)
		d.failure = lease.explain("write", d.target, err)
		reader.CloseWithError(d.failure)
	}()
	return d, nil
}

func (d *sftpDestination) begin(hidden string, remember func(Partial) error) error {
	if err := d.findReplaced(); err != nil {
		return d.lease.explain("write", d.target, err)
	}
	dir, _ := path.Split(d.target)
	partial := dir + hidden
	if err := remember(Partial{Path: partial}); err != nil {
		return err
	}
	var err error
	d.file, err = d.lease.OpenFile(partial, os.O_WRONLY|os.O_CREATE|os.O_EXCL)
	if err != nil {
		return d.lease.explain("write", d.target, err)
	}
	d.hasModes = d.file.Chmod(0o600) == nil
	return nil
}

// findReplaced follows a link, so that it is the file that is replaced.
func (d *sftpDestination) findReplaced() error {
	info, err := d.lease.Lstat(d.target)
	if err == nil && info.Mode()&fs.ModeSymlink != 0 {
		var resolved string
		resolved, err = d.lease.RealPath(d.target)
		if err == nil {
			d.target = resolved
			info, err = d.lease.Stat(resolved)
		}
	}
	switch {
	case isAnswer(err): // a drop directory may let nothing be seen
		return nil
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return errNotRegular
	}
	d.replaced = info
	return nil
}

func (d *sftpDestination) Target() string { return d.target }

func (d *sftpDestination) Commit(permissions Permissions) error {
	d.Close()
	<-d.done
	if d.failure != nil {
		return d.failure
	}
	if err := d.finish(permissions); err != nil {
		return d.lease.explain("write", d.target, err)
	}
	// From here on a cancel comes too late: it would leave unknown whether the file has appeared.
	if !d.lease.keep() {
		return context.Cause(d.lease.ctx)
	}
	err := d.rename()
	if err != nil && !isAnswer(err) {
		return InDoubt.errorf("the connection to %s broke as %s was put in place, so it may be there, whole", d.host.login, d.target)
	}
	d.ended = err == nil
	if d.ended {
		d.lease.release()
	}
	return d.lease.explain("write", d.target, err)
}

func (d *sftpDestination) finish(permissions Permissions) error {
	if d.replaced != nil && d.hasModes {
		d.keepOwners()
	}
	if d.hasModes || permissions.Exact {
		if err := d.file.Chmod(permissions.Over(d.replaced)); err != nil {
			return err
		}
	}
	if _, canSync := d.lease.HasExtension("fsync@openssh.com"); canSync {
		if err := d.file.Sync(); err != nil {
			return err
		}
	}
	return d.file.Close()
}

// keepOwners gives the file the owner and the group of the one that it replaces, each if the user may.
func (d *sftpDestination) keepOwners() {
	wanted := d.replaced.Sys().(*sftp.FileStat)
	info, err := d.file.Stat()
	if err == nil && d.file.Chown(int(wanted.UID), int(wanted.GID)) != nil {
		_ = d.file.Chown(int(info.Sys().(*sftp.FileStat).UID), int(wanted.GID))
	}
}

// rename replaces a file in one step if the server can. SFTP's own rename refuses to replace one.
func (d *sftpDestination) rename() error {
	partial := d.file.Name()
	if _, canReplace := d.lease.HasExtension("posix-rename@openssh.com"); canReplace {
		return d.lease.PosixRename(partial, d.target)
	}
	if d.replaced == nil {
		return d.lease.Rename(partial, d.target)
	}
	aside := partial + ".old"
	if err := d.lease.Rename(d.target, aside); err != nil {
		return err
	}
	if err := d.lease.Rename(partial, d.target); err != nil {
		_ = d.lease.Rename(aside, d.target) // if this fails too, the old content is at least not lost
		return err
	}
	_ = d.lease.Remove(aside) // the new file is in place
	return nil
}

func (d *sftpDestination) Abandon() error {
	if d.ended {
		return nil
	}
	d.ended = true
	d.Close()
	<-d.done
	_ = d.file.Close() // its connection may be the cause
	d.lease.release()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(d.lease.ctx), cleanUpLimit)
	defer cancel()
	return d.host.Discard(ctx, Partial{Path: d.file.Name()})
}

// Discard implements Files.
func (h *Host) Discard(ctx context.Context, partial Partial) error {
	err := h.withSFTP(ctx, func(l *sftpLease) error { return l.explain("remove", partial.Path, l.Remove(partial.Path)) })
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return fmt.Errorf("the hidden file %s is left on %s: %w", partial.Path, h.target, err)
}
