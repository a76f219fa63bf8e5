// Package api is Tejun's HTTP interface: a table of routes, thin over the services.
//
// Each file adds its own routes from init, and /openapi.json is generated from the table.
package api

import (
	"context"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"github.com/gin-gonic/gin"
	"golang.org/x/time/rate"

	"github.com/tejun-scheduler/tejun/internal/server/service"
	"github.com/tejun-scheduler/tejun/internal/server/telemetry"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// Config is what the interface is built on.
type Config struct {
	Services *service.Services
	Metrics  *telemetry.Metrics
	Logger   *slog.Logger
	Version  string
}

// A Server answers HTTP calls.
type Server struct {
	// NoPage, if set, answers a browser that asks for a path which has no route.
	NoPage gin.HandlerFunc

	services *service.Services
	log      *slog.Logger
	config   Config

	engine *gin.Engine
	routes []route

	outageLog rate.Sometimes

	stopping context.Context // ends when long calls are to
	stop     context.CancelFunc
}

var routeGroups []func(*Server)

// register has a function add its routes to each new Server.
func register(group func(*Server)) { routeGroups = append(routeGroups, group) }

func init() { gin.SetMode(gin.ReleaseMode) }

// New makes the interface, with every route.
func New(config Config) *Server {
	s := &Server{services: config.Services, log: config.Logger, config: config, engine: gin.New()}
	s.stopping, s.stop = context.WithCancel(context.Background())
	s.outageLog.Interval = 10 * time.Second
	s.engine.RedirectTrailingSlash = false
	s.engine.HandleMethodNotAllowed = true
	s.engine.NoRoute(func(c *gin.Context) {
		if s.NoPage != nil && strings.HasPrefix(c.GetHeader("Accept"), "text/html") {
			s.NoPage(c)
			return
		}
		// A client takes a 404 with a detail to mean that an object is gone, which this does not.
		WriteProblem(c.Writer, &wire.Problem{Title: "No such route; /openapi.json lists them", Status: http.StatusNotFound})
	})
	s.engine.NoMethod(func(c *gin.Context) {
		WriteProblem(c.Writer, wire.Problemf(http.StatusMethodNotAllowed, "this path takes only %s", c.Writer.Header().Get("Allow")))
	})
	for _, group := range routeGroups {
		group(s)
	}
	return s
}

// Router is for mounting pages beside the API.
func (s *Server) Router() gin.IRouter { return s.engine }

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	timed, r := withWriteDeadlines(w, r)
	s.engine.ServeHTTP(timed, r)
	timed.finish()
}

// Drain ends long polls and streams, and fails /readyz. Other calls go on.
func (s *Server) Drain() { s.stop() }
