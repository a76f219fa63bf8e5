package agent

import (
	"context"
	"io"
	"net/http"

	"github.com/tejun-scheduler/tejun/server/client"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// A carrier is the task.Server of an agent's tasks.
type carrier struct{ *agent }

func (c carrier) Content(ctx context.Context, id wire.AttemptID) (content io.ReadCloser, err error) {
	err = c.persist(ctx, func() (err error) {
		content, err = c.client.Content(ctx, c.claimOf(id))
		return err
	})
	return content, err
}

func (c carrier) InputList(ctx context.Context, id wire.AttemptID) (items []string, err error) {
	err = c.persist(ctx, func() (err error) {
		items, err = c.client.InputList(ctx, c.claimOf(id))
		return err
	})
	return items, err
}

func (c carrier) Assignment(ctx context.Context, id wire.AttemptID) (whole *wire.Assignment, err error) {
	err = c.persist(ctx, func() (err error) {
		whole, err = c.client.Assignment(ctx, c.claimOf(id))
		return err
	})
	return whole, err
}

func (c carrier) SendChunk(ctx context.Context, sender wire.AttemptID, chunk wire.Chunk) error {
	return c.persist(ctx, func() error { return c.client.SendChunk(ctx, c.claimOf(sender), chunk) })
}

func (c carrier) ReceiveChunk(
	ctx context.Context, receiver wire.AttemptID, number int64, buffer []byte,
) (chunk wire.Chunk, err error) {
	err = c.persist(ctx, func() (err error) {
		chunk, err = c.client.ReceiveChunk(ctx, c.claimOf(receiver), number, buffer)
		return err
	})
	return chunk, err
}

func (a *agent) claimOf(id wire.AttemptID) wire.Claim {
	return wire.Claim{Process: a.process, AttemptID: id}
}

// persist repeats a call until a server has given an answer that stands.
func (a *agent) persist(ctx context.Context, call func() error) error {
	for pace := newPace(); ; {
		err := call()
		status := client.Status(err)
		transient := status == 0 || status >= http.StatusInternalServerError || status == http.StatusTooManyRequests ||
			status == http.StatusRequestTimeout || status == http.StatusMisdirectedRequest
		if err == nil || !transient {
			return err
		}
		if err := pace.Wait(ctx); err != nil {
			return err
		}
	}
}
