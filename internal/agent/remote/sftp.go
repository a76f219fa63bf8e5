package remote

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"path"
	"strings"

	"github.com/pkg/sftp"

	"github.com/tejun-scheduler/tejun/internal/agent/filewatch"
)

// openSSHPacket is as much as OpenSSH reads or writes at once. Any server takes the library's 32 KiB.
const openSSHPacket = 255 << 10

// An sftpLease is a connection that does one thing with files. It asks for SFTP alone, so the user needs no shell.
type sftpLease struct {
	*sftp.Client
	conn *Connection
	ctx  context.Context
	keep func() bool
}

func (h *Host) leaseSFTP(ctx context.Context) (*sftpLease, error) {
	conn, err := h.connect(ctx)
	if err != nil {
		return nil, err
	}
	l := &sftpLease{conn: conn, ctx: ctx, keep: conn.closeOnCancel(ctx)}
	if conn.sftp == nil {
		conn.sftp, err = startSFTP(conn)
	}
	if err != nil {
		l.keep()
		conn.close()
		return nil, cmp.Or(context.Cause(ctx), Refused.errorf("%s does not serve SFTP: %v", h.login, err))
	}
	l.Client = conn.sftp
	return l, nil
}

func startSFTP(conn *Connection) (*sftp.Client, error) {
	client, err := sftp.NewClient(conn.client, sftp.UseFstat(true))
	if err != nil {
		return nil, err
	}
	_, statesLimits := client.HasExtension("limits@openssh.com")
	if statesLimits && strings.HasPrefix(string(conn.client.ServerVersion()), "SSH-2.0-OpenSSH_") {
		const requests = 16
		err = errors.Join(sftp.MaxPacketUnchecked(openSSHPacket)(client), sftp.MaxConcurrentRequestsPerFile(requests)(client))
	}
	return client, err
}

func (l *sftpLease) release() {
	l.keep()
	l.conn.Release()
}

// isAnswer tells the server's answer about a file from the failure of the connection.
func isAnswer(err error) bool {
	_, isStatus := errors.AsType[*sftp.StatusError](err)
	return isStatus || errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) || errors.Is(err, errNotRegular)
}

var errNotRegular = errors.New("it is not a regular file")

// explain never returns io.EOF, with which the library also reports a connection that has closed.
func (l *sftpLease) explain(operation, name string, err error) error {
	switch {
	case err == nil:
		return nil
	case l.ctx.Err() != nil:
		return context.Cause(l.ctx)
	case !isAnswer(err):
		l.conn.close()
		return Broken.errorf("the connection to %s broke: %s %s: %v", l.conn.host.login, operation, name, err)
	}
	if inner, hasPath := errors.AsType[*fs.PathError](err); hasPath {
		err = inner.Err
	}
	return &fs.PathError{Op: operation, Path: name + " on " + l.conn.host.target, Err: err}
}

func (h *Host) withSFTP(ctx context.Context, do func(*sftpLease) error) error {
	lease, err := h.leaseSFTP(ctx)
	if err != nil {
		return err
	}
	defer lease.release()
	return do(lease)
}

// Home is the directory in which SFTP starts.
func (h *Host) Home(ctx context.Context) (home string, err error) {
	err = h.briefly(ctx, func(l *sftpLease) error {
		home, err = l.Getwd()
		return l.explain("find", "the home directory", err)
	})
	return home, err
}

// briefly is withSFTP for what takes no time to speak of, and so can take turns on a few connections.
func (h *Host) briefly(ctx context.Context, do func(*sftpLease) error) error {
	if err := h.server.looks.acquire(ctx); err != nil {
		return err
	}
	defer h.server.looks.release()
	return h.withSFTP(ctx, do)
}

// Browse implements Files.
func (h *Host) Browse(ctx context.Context, look func(filewatch.Directories) error) error {
	return h.briefly(ctx, func(l *sftpLease) error { return look(l) })
}

// Entry implements filewatch.Directories.
func (l *sftpLease) Entry(name string) (filewatch.Entry, error) {
	info, err := l.Stat(name)
	if err != nil {
		return filewatch.Entry{}, l.explain("stat", name, err)
	}
	return entryOf(info), nil
}

// List implements filewatch.Directories.
func (l *sftpLease) List(dir, prefix string) ([]filewatch.Entry, error) {
	infos, err := l.ReadDir(dir)
	if err != nil {
		return nil, l.explain("list", dir, err)
	}
	var entries []filewatch.Entry
	for _, info := range infos {
		if !strings.HasPrefix(info.Name(), prefix) {
			continue
		}
		entry := entryOf(info)
		if info.Mode()&fs.ModeSymlink != 0 {
			entry, err = l.Entry(path.Join(dir, info.Name()))
			if isAnswer(err) {
				continue // it leads nowhere
			}
			if err != nil {
				return nil, err
			}
		}
		entries = append(entries, entry)
	}
	return entries, nil
}

func entryOf(info fs.FileInfo) filewatch.Entry {
	return filewatch.Entry{Name: info.Name(), IsDir: info.IsDir(), Size: info.Size(), ModTime: info.ModTime()}
}

// An sftpSource reads ahead, with many requests in flight, so that its speed does not depend on the distance.
type sftpSource struct {
	*io.PipeReader
	lease *sftpLease
	file  *sftp.File
	done  chan struct{}
}

// Open implements Files.
func (h *Host) Open(ctx context.Context, name string) (Source, error) {
	lease, err := h.leaseSFTP(ctx)
	if err != nil {
		return nil, err
	}
	info, err := lease.Stat(name) // to open a named pipe would block the server
	if err == nil && !info.Mode().IsRegular() {
		err = errNotRegular
	}
	var file *sftp.File
	if err == nil {
		file, err = lease.Open(name)
	}
	if err != nil {
		defer lease.release()
		return nil, lease.explain("open", name, err)
	}
	reader, writer := io.Pipe()
	s := &sftpSource{PipeReader: reader, lease: lease, file: file, done: make(chan struct{})}
	go func() {
		defer close(s.done)
		size, err := file.WriteTo(writer)
		switch {
		case errors.Is(err, io.ErrClosedPipe): // no more is wanted
		case err == nil && size < info.Size() && !lease.conn.works():
			writer.CloseWithError(lease.explain("read", name, io.ErrUnexpectedEOF))
		case err == nil && size < info.Size():
			writer.CloseWithError(errors.New(name + " changed while it was read"))
		default:
			writer.CloseWithError(lease.explain("read", name, err))
		}
	}()
	return s, nil
}

func (s *sftpSource) Name() string { return s.file.Name() }

// Stat goes by the name, since the library holds the handle while it reads ahead.
func (s *sftpSource) Stat() (fs.FileInfo, error) {
	info, err := s.lease.Stat(s.Name())
	return info, s.lease.explain("stat", s.Name(), err)
}

func (s *sftpSource) Close() error {
	defer s.lease.release()
	s.PipeReader.Close()
	<-s.done
	return s.file.Close()
}
