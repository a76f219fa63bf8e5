package task

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/tejun-scheduler/tejun/internal/agent/host"
	"github.com/tejun-scheduler/tejun/internal/agent/remote"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// A trailer is the last chunk of a transfer. Only a sender that has succeeded sends one.
type trailer struct {
	Size   int64       `json:"size"`
	SHA256 string      `json:"sha256"`
	Mode   fs.FileMode `json:"mode"`
}

func (t *run) transferEnd() spec.TransferEnd {
	if t.Receiver != nil {
		return t.Task.TransferFile.From
	}
	return t.Task.TransferFile.To
}

func (t *run) transferFile(ctx context.Context) error {
	end := t.receive
	if t.Receiver != nil {
		end = t.send
	}
	last, err := end(ctx, t.transferEnd())
	if err == nil {
		t.result.Message = fmt.Sprintf("%d bytes, SHA-256 %s", last.Size, last.SHA256)
	}
	return err
}

func (t *run) send(ctx context.Context, from spec.TransferEnd) (last trailer, err error) {
	out := sender{run: t, way: t.runner.server, trailer: trailer{Mode: defaultFileMode}}
	if t.HoldsReceiver {
		short, done := t.runner.shortcuts.use(*t.Receiver)
		defer done()
		short.take()
		out.way = short
	}
	if from.Command != nil {
		err = t.runTransferCommand(ctx, from.Command, process{drain: func(stdout io.Reader) error { return out.copy(ctx, stdout) }})
	} else {
		err = out.copyFile(ctx, from.Path)
	}
	if err != nil {
		return last, err
	}
	data, _ := json.Marshal(out.trailer)
	return out.trailer, out.way.SendChunk(ctx, t.AttemptID, wire.Chunk{Number: out.next, Data: data, Last: true})
}

type sender struct {
	*run
	way     chunkWay
	next    int64
	trailer trailer
}

func (s *sender) copyFile(ctx context.Context, path string) error {
	file, err := s.open(ctx, path)
	if err != nil {
		return err
	}
	defer file.Close()
	before, err := file.Stat()
	if err != nil {
		return err
	}
	if !s.onWindowsHost() { // there every file would pass for one that anyone may write
		s.trailer.Mode = before.Mode().Perm()
	}
	if err := s.copy(ctx, file); err != nil {
		return err
	}
	after, err := file.Stat()
	if remote.KindOf(err) != 0 {
		return err
	}
	if err != nil || after.Size() != before.Size() || !after.ModTime().Equal(before.ModTime()) {
		return failed("%s changed while it was read", file.Name())
	}
	return nil
}

func (s *sender) copy(ctx context.Context, from io.Reader) error {
	hash, buffer := sha256.New(), make([]byte, wire.MaxChunk)
	for {
		n, err := io.ReadFull(from, buffer)
		if n > 0 {
			hash.Write(buffer[:n])
			if err := s.way.SendChunk(ctx, s.AttemptID, wire.Chunk{Number: s.next, Data: buffer[:n]}); err != nil {
				return err
			}
			s.next, s.trailer.Size = s.next+1, s.trailer.Size+int64(n)
		}
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			s.trailer.SHA256 = hex.EncodeToString(hash.Sum(nil))
			return nil
		} else if err != nil {
			return err
		}
	}
}

func (t *run) receive(ctx context.Context, to spec.TransferEnd) (last trailer, err error) {
	if to.Command != nil {
		err = t.runTransferCommand(ctx, to.Command, process{feed: func(stdin io.Writer) (err error) {
			last, err = t.receiveInto(ctx, stdin, "the input of "+to.Command.Program)
			if host.IsBrokenPipe(err) || errors.Is(err, fs.ErrClosed) {
				return failed("%s stopped reading before the end of the transfer", to.Command.Program)
			}
			return err
		}})
		return last, err
	}
	err = t.writeWhole(ctx, to.Path, func(file remote.Destination) (_ remote.Permissions, err error) {
		last, err = t.receiveInto(ctx, file, file.Target())
		return remote.Permissions{Mode: last.Mode.Perm()}, err
	})
	return last, err
}

func (t *run) receiveInto(ctx context.Context, to io.Writer, name string) (last trailer, err error) {
	short, done := t.runner.shortcuts.use(t.AttemptID)
	defer done()
	hash, buffer := sha256.New(), make([]byte, wire.MaxChunk)
	way, chunk, err := t.firstChunk(ctx, short, buffer)
	travelled := way != chunkWay(short) // what has never left this process needs no second sum
	for number := int64(1); err == nil && !chunk.Last; number++ {
		if travelled {
			hash.Write(chunk.Data)
		}
		if _, err := to.Write(chunk.Data); err != nil {
			return last, fmt.Errorf("writing %s: %w", name, cmp.Or(errors.Unwrap(err), err))
		}
		chunk, err = way.ReceiveChunk(ctx, t.AttemptID, number, buffer)
	}
	if err != nil {
		return last, err
	}
	if json.Unmarshal(chunk.Data, &last) != nil || (travelled && last.SHA256 != hex.EncodeToString(hash.Sum(nil))) {
		return last, failed("the bytes that arrived do not have the checksum of those that were sent")
	}
	return last, nil
}

func (t *run) runTransferCommand(ctx context.Context, command *spec.TransferCommand, p process) error {
	p.args = append([]string{command.Program}, command.Args...)
	err := t.runProgram(ctx, p, &spec.Process{})
	if err != nil && err.Error() == "" && t.result.ExitCode != nil && ctx.Err() == nil {
		return failed("%s exited with code %d", command.Program, *t.result.ExitCode)
	}
	return err
}
