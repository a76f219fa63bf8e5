package console

import (
	"net/url"
	"strconv"

	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// link adds a query of names and values to a path. An empty value is left out.
func link(path string, query ...string) string { return linkWith(path, url.Values{}, query) }

// changed is this page with some of its query changed.
func (v *visit) changed(query ...string) string {
	return linkWith(v.Request.URL.EscapedPath(), v.Request.URL.Query(), query)
}

func linkWith(path string, values url.Values, query []string) string {
	for i := 0; i < len(query); i += 2 {
		values.Del(query[i])
		if query[i+1] != "" {
			values.Set(query[i], query[i+1])
		}
	}
	if len(values) == 0 {
		return path
	}
	return path + "?" + values.Encode()
}

func digits[N int | int64](n N) string { return strconv.FormatInt(int64(n), 10) }

// requestURL is the page of a run, with the request chosen if it is a step.
func requestURL(id int64) string { return "/runs/" + digits(id) }

// stepURL chooses a request on its run's page, even the root.
func stepURL(r wire.Request) string {
	if r.ID == 0 { // it has not started
		return link(requestURL(r.RootID), "path", r.Path)
	} else if r.ParentID == 0 {
		return link(requestURL(r.ID), "step", "root")
	}
	return requestURL(r.ID)
}

func definitionURL(ref spec.Ref) string {
	if ref.Kind == spec.Triggers {
		return triggerURL(ref.Name)
	}
	return sourceURL(ref)
}

// sourceURL is the page that shows a definition of any kind as it was saved.
func sourceURL(ref spec.Ref) string {
	return "/definitions/" + string(ref.Kind) + "/" + url.PathEscape(ref.Name)
}

func agentURL(name string) string { return "/agents/" + url.PathEscape(name) }

func triggerURL(name string) string { return "/triggers/" + url.PathEscape(name) }

func runsURL(ref spec.Ref) string { return link("/runs", ref.Kind.Singular(), ref.Name) }
