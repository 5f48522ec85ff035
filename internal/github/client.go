// Package github reads GitHub's REST API. It sends only GET, and only to the address that its caller built:
// no redirect and no paging link is ever requested, so the token goes nowhere else.
package github

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/auscult/auscult/internal/redact"
	"github.com/auscult/auscult/internal/status"
)

const (
	maxBody = 16 << 20
	// patience is the longest that a call waits out a rate limit.
	patience = 5 * time.Second
)

// Client remembers rate limits between calls. The zero value is ready.
type Client struct {
	// mu makes requests one at a time, as GitHub asks.
	mu     sync.Mutex
	origin origin
}

type origin struct {
	base      string
	token     string
	notBefore time.Time
	// strikes counts refusals in a row that named no time.
	strikes int
}

// Get fetches one page of a path, with its query, below the API's base address.
func (c *Client) Get(ctx context.Context, base, path, page string) (body []byte, next string, err error) {
	address, err := pageAddress(base+path, page)
	if err != nil {
		return nil, "", err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	o := &c.origin
	if o.base != base {
		*o = origin{base: base}
	}
	if o.token == "" {
		o.token = findToken(ctx, address.Host)
	}
	const tries = 3
	for range tries {
		if err := o.wait(ctx); err != nil {
			return nil, "", err
		}
		reply, err := o.fetch(ctx, address)
		switch {
		case err != nil:
			return nil, "", err
		case o.limited(reply):
			continue
		case reply.code != http.StatusOK:
			return nil, "", o.failure(reply)
		}
		next, err := nextPage(address, reply.header)
		return reply.body, next, err
	}
	return nil, "", o.limitError()
}

type reply struct {
	code   int
	header http.Header
	body   []byte
}

func (o *origin) fetch(ctx context.Context, address *url.URL) (reply, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return reply{}, err
	}
	req.Header.Set("Accept", "application/vnd.github+json")
	req.Header.Set("X-GitHub-Api-Version", "2022-11-28")
	req.Header.Set("User-Agent", "auscult")
	if o.token != "" {
		req.Header.Set("Authorization", "Bearer "+o.token)
	}
	response, err := http.DefaultTransport.RoundTrip(req) // unlike a Client, it follows no redirect
	if err != nil && ctx.Err() == nil {
		return reply{}, status.Errorf(status.Unavailable, "cannot reach %s: %s", address.Host, o.scrub([]byte(err.Error())))
	} else if err != nil {
		return reply{}, ctx.Err()
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxBody+1))
	if len(body) > maxBody {
		err = errors.New("the answer from GitHub is larger than 16 MiB")
	}
	return reply{response.StatusCode, response.Header, o.scrub(body)}, err
}

// scrub does not rely on the token having a shape that redaction knows.
func (o *origin) scrub(text []byte) []byte {
	if o.token == "" {
		return text
	}
	return bytes.ReplaceAll(text, []byte(o.token), []byte(redact.Mark))
}

func (r reply) message() string {
	var problem struct{ Message string }
	if json.Unmarshal(r.body, &problem) != nil || problem.Message == "" {
		return http.StatusText(r.code)
	}
	return problem.Message
}

// limited notes when the next request may be sent, and reports whether a rate limit refused this one.
func (o *origin) limited(r reply) bool {
	refused := r.code == http.StatusForbidden || r.code == http.StatusTooManyRequests
	after, afterErr := strconv.ParseUint(r.header.Get("Retry-After"), 10, 16)
	reset, resetErr := strconv.ParseInt(r.header.Get("X-RateLimit-Reset"), 10, 64)
	spent := r.header.Get("X-RateLimit-Remaining") == "0" && resetErr == nil
	var wait time.Duration
	if spent {
		now, err := http.ParseTime(r.header.Get("Date")) // the reset is by GitHub's clock
		if err != nil {
			now = time.Now()
		}
		wait = min(max(time.Unix(reset, 0).Sub(now), time.Second), time.Hour)
	}
	switch {
	case refused && afterErr == nil:
		wait = max(wait, time.Duration(after)*time.Second)
	case refused && spent:
	case r.code == http.StatusTooManyRequests, refused && strings.Contains(strings.ToLower(r.message()), "rate limit"):
		wait = time.Minute << min(o.strikes, 6)
		o.strikes++
	default:
		refused, o.strikes = false, 0
	}
	o.notBefore = time.Now().Add(wait)
	return refused
}

func (o *origin) wait(ctx context.Context) error {
	left := time.Until(o.notBefore)
	if left > patience {
		return o.limitError()
	}
	select {
	case <-time.After(left):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (o *origin) limitError() error {
	return status.Errorf(status.Unavailable, "GitHub's rate limit is reached; ask again in %s%s",
		max(time.Until(o.notBefore), time.Second).Round(time.Second), o.anonymous())
}

func (o *origin) anonymous() string {
	if o.token != "" {
		return ""
	}
	return ` (no token was found in the environment or by "gh auth token")`
}

func (o *origin) failure(r reply) error {
	switch r.code {
	case http.StatusUnauthorized:
		o.token = "" // gh may have a new one next time
		return status.Errorf(status.Denied, "GitHub refuses the token: %s; the operator can renew it", r.message())
	case http.StatusForbidden:
		return status.Errorf(status.Denied, "GitHub refuses: %s%s", r.message(), o.anonymous())
	case http.StatusNotFound, http.StatusGone:
		return status.Errorf(status.NotFound, "GitHub has no such thing, or does not show it to us%s", o.anonymous())
	case http.StatusMovedPermanently, http.StatusFound, http.StatusTemporaryRedirect, http.StatusPermanentRedirect:
		// Even within the origin it could lead to a repository that is not listed.
		return status.Errorf(status.NotFound, "it has moved, and redirects are not followed; the operator can list the new name in [github] repositories")
	}
	if r.code >= http.StatusInternalServerError {
		return status.Errorf(status.Unavailable, "GitHub answers %d: %s", r.code, r.message())
	}
	return fmt.Errorf("GitHub answers %d: %s", r.code, r.message())
}
