package api

import (
	"net/http"
	"strconv"
	"time"

	"github.com/tejun-scheduler/tejun/server/wire"
)

func init() { register((*Server).byteRoutes) }

const plainBytes = "application/octet-stream"

type logPlace struct {
	wire.Claim
	Start int64 `json:"start" minimum:"0" maximum:"1000000000000000" doc:"The offset of the first byte in all that the task wrote."`
}

type chunkPlace struct {
	wire.Claim
	Number int64 `json:"number" minimum:"0"`
	Last   bool  `json:"last" doc:"When sending: it ends the transfer."`
}

// byteRoutes carry the bytes of agents' tasks. Each serves only the process that holds the claim.
func (s *Server) byteRoutes() {
	addUpload(s, route{Path: "/v1/agent/log", Summary: "Store part of an attempt's log"},
		func(c *call, at logPlace, data []byte) error {
			return s.services.Agents.AppendLog(c.ctx, c.caller, at.Claim, at.Start, data)
		})
	addUpload(s, route{Path: "/v1/agent/chunk", Summary: "Send part of a transfer"}, func(c *call, at chunkPlace, data []byte) error {
		defer s.prolong(c)()
		return s.services.Agents.SendChunk(c.ctx, c.caller, at.Claim, wire.Chunk{Number: at.Number, Last: at.Last, Data: data})
	})
	addDownload(s, route{Path: "/v1/agent/chunk", Summary: "Receive part of a transfer"}, func(c *call, at chunkPlace) error {
		chunk, err := s.services.Agents.ReceiveChunk(c.ctx, c.caller, at.Claim, at.Number)
		if err == nil {
			c.Header(wire.HeaderLastChunk, strconv.FormatBool(chunk.Last))
			writeBody(c.Writer, http.StatusOK, plainBytes, chunk.Data)
		}
		return err
	})
	add(s, route{Method: http.MethodGet, Path: "/v1/agent/input", Summary: "Read a long input list", Who: forAgents},
		func(c *call, claim wire.Claim) ([]string, error) {
			return s.services.Agents.InputList(c.ctx, c.caller, claim)
		})
	add(s, route{
		Method: http.MethodGet, Path: "/v1/agent/assignment",
		Summary: "Read an assignment with its values from Vault", Who: forAgents,
	}, func(c *call, claim wire.Claim) (*wire.Assignment, error) {
		defer s.prolong(c)()
		return s.services.Agents.Assignment(c.ctx, c.caller, claim)
	})
	addDownload(s, route{Path: "/v1/agent/content", Summary: "Read the content of a put_file"}, func(c *call, claim wire.Claim) error {
		file, err := s.services.Agents.Content(c.ctx, c.caller, claim)
		if err != nil {
			return err
		}
		defer file.Close()
		c.Header("Content-Type", plainBytes)
		http.ServeContent(c.Writer, c.Request, "", time.Time{}, file)
		return nil
	})
}

func addUpload[Place any](s *Server, r route, store func(*call, Place, []byte) error) {
	r.Method, r.Who, r.MaxBody, r.Query, r.Body = http.MethodPut, forAgents, wire.MaxChunk, *new(Place), []byte{}
	addRaw(s, r, func(c *call) error {
		var at Place
		if err := c.readQuery(&at); err != nil {
			return err
		}
		data, err := c.readBody()
		if err == nil {
			err = store(c, at, data)
		}
		c.Status(http.StatusNoContent) // an error has its own
		return err
	})
}

func addDownload[Place any](s *Server, r route, serve func(*call, Place) error) {
	r.Method, r.Who, r.Long, r.Query, r.Reply = http.MethodGet, forAgents, true, *new(Place), []byte{}
	addRaw(s, r, func(c *call) error {
		var at Place
		if err := c.readQuery(&at); err != nil {
			return err
		}
		return serve(c, at)
	})
}
