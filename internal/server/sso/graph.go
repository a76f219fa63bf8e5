package sso

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/tejun-scheduler/tejun/internal/rules/access"
	"github.com/tejun-scheduler/tejun/server/wire"
)

const (
	graphAnswerLasts = 5 * time.Minute // a bearer token comes with every call
	maxGraphReply    = 1 << 20         // Graph lists at most 11,000 ids
)

// A graphCache holds Microsoft Graph's recent answers, by the user's object id.
type graphCache struct {
	mu      sync.Mutex
	answers map[string]graphAnswer
}

type graphAnswer struct {
	groups []string
	at     time.Time
}

func (a graphAnswer) stale() bool { return time.Since(a.at) > graphAnswerLasts }

func (c *graphCache) get(user string) graphAnswer {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.answers[user]
}

func (c *graphCache) put(user string, answer graphAnswer) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.answers == nil {
		c.answers = map[string]graphAnswer{}
	}
	maps.DeleteFunc(c.answers, func(_ string, old graphAnswer) bool { return old.stale() })
	c.answers[user] = answer
}

// groupsFromGraph keeps only the groups that roles name: there may be thousands, and each run stores its submitter's.
func (i *Issuer) groupsFromGraph(ctx context.Context, user string, policy *access.Policy) (groupList, error) {
	if user == "" {
		return groupList{}, refused("the OIDC token has no claim oid, by which to ask Microsoft Graph for its groups")
	}
	answer := i.graph.get(user)
	if answer.stale() {
		groups, err := i.askGraph(ctx, user)
		if err != nil {
			return groupList{}, wire.Problemf(http.StatusServiceUnavailable,
				"cannot get the user's groups from Microsoft Graph: %.400s", err)
		}
		answer = graphAnswer{groups, time.Now()}
		i.graph.put(user, answer)
	}
	var named []string
	for _, group := range answer.groups {
		if policy.NamesGroup(i.groupPrefix() + group) {
			named = append(named, group)
		}
	}
	source := fmt.Sprintf("Microsoft Graph: the %d of %d that roles name", len(named), len(answer.groups))
	return groupList{names: named, source: source}, nil
}

// askGraph signs in as this server. The host is the one that the issuer publishes, never one that a token names.
func (i *Issuer) askGraph(ctx context.Context, user string) ([]string, error) {
	provider, err := i.discover(ctx)
	if err != nil {
		return nil, err
	}
	if provider.GraphHost == "" {
		return nil, errors.New("the issuer names no msgraph_host, so it is not Entra ID")
	}
	scheme, _, _ := strings.Cut(i.config.Issuer, "://")
	graph := scheme + "://" + provider.GraphHost
	grant := clientcredentials.Config{
		ClientID: i.config.ClientID, ClientSecret: i.config.ClientSecret,
		TokenURL: provider.Endpoint().TokenURL, Scopes: []string{graph + "/.default"},
	}
	token, err := grant.Token(oidc.ClientContext(ctx, httpClient))
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost,
		graph+"/v1.0/users/"+url.PathEscape(user)+"/getMemberGroups", strings.NewReader(`{"securityEnabledOnly": false}`))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	token.SetAuthHeader(request)
	reply, err := httpClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer reply.Body.Close()
	var body struct {
		Value []string
		Error struct{ Message string }
	}
	err = json.NewDecoder(io.LimitReader(reply.Body, maxGraphReply)).Decode(&body)
	if reply.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("it answered %s. %s", reply.Status, body.Error.Message)
	}
	return body.Value, err
}
