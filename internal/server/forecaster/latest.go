package forecaster

import (
	"context"
	"sync"

	"github.com/tejun-scheduler/tejun/internal/rules/forecast"
	"github.com/tejun-scheduler/tejun/internal/server/catalog"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// latestPlay is the forecast of the date in progress from the last look at the deadlines.
type latestPlay struct {
	mu       sync.Mutex         // a forecast is not safe for concurrent use
	played   *forecast.Forecast // nil if that look made none
	revision int64
}

func (l *latestPlay) set(played *forecast.Forecast, view catalog.View) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.played, l.revision = played, view.Revision()
}

// day reports false if there is no forecast of the definitions as they are.
func (l *latestPlay) day(view catalog.View, reader forecast.Reader) (wire.Day, bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.played == nil || l.revision != view.Revision() {
		return wire.Day{}, false
	}
	return l.played.Day(reader), true
}

// Deadlines is the date in progress, as far as it takes to judge its deadlines. It is empty if none is defined.
// It is the forecast that the alerts last went by, so that any number of pages can show it again and again.
func (f *Forecaster) Deadlines(ctx context.Context, reader forecast.Reader) (wire.Day, error) {
	view := f.Catalog.Current()
	day, found := f.latest.day(view, reader)
	if found || len(f.withDeadlines(view)) == 0 {
		return day, nil
	}
	today := f.Today(view)
	err := f.PlayEach(ctx, today, today, func(played *forecast.Forecast) error {
		day = played.Day(reader)
		return nil
	})
	return day, err
}
