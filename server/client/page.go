package client

import (
	"context"
	"iter"
	"maps"
	"net/http"
	"net/url"

	"github.com/tejun-scheduler/tejun/server/wire"
)

// Items yields every item of a list, fetching a page as it is needed. An error is the last thing yielded.
func Items[T any](ctx context.Context, c *Client, path string, query url.Values) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		paged := url.Values{"limit": {"1000"}}
		maps.Copy(paged, query)
		for {
			var page wire.Page[T]
			if err := c.Do(ctx, http.MethodGet, path, nil, &page, Query(paged)); err != nil {
				var none T
				yield(none, err)
				return
			}
			for _, item := range page.Items {
				if !yield(item, nil) {
					return
				}
			}
			if page.NextCursor == "" {
				return
			}
			paged.Set("cursor", page.NextCursor)
		}
	}
}

// Collect gathers all the items of a list.
func Collect[T any](items iter.Seq2[T, error]) ([]T, error) {
	all := []T{}
	for item, err := range items {
		if err != nil {
			return nil, err
		}
		all = append(all, item)
	}
	return all, nil
}
