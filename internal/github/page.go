package github

import (
	"encoding/base64"
	"errors"
	"net/http"
	"net/url"
	"strings"
)

// position keeps just the parameters that say where a list goes on.
func position(query url.Values) url.Values {
	kept := url.Values{}
	for _, key := range []string{"page", "after"} {
		if query.Has(key) {
			kept.Set(key, query.Get(key))
		}
	}
	return kept
}

// nextPage reads the Link header. The link's own path names the repository by number, which no list can check.
func nextPage(asked *url.URL, header http.Header) (string, error) {
	for link := range strings.SplitSeq(strings.Join(header.Values("Link"), ","), "<") {
		target, parameters, _ := strings.Cut(link, ">")
		if !strings.Contains(parameters, `rel="next"`) {
			continue
		}
		next, err := asked.Parse(target)
		if err != nil || next.Scheme != asked.Scheme || !strings.EqualFold(next.Host, asked.Host) {
			return "", errors.New("the next page is at another origin, which is not followed; the operator can check [github] api")
		}
		at := position(next.Query())
		if len(at) == 0 {
			return "", errors.New("the link to the next page names no page")
		}
		return base64.RawURLEncoding.EncodeToString([]byte(at.Encode())), nil
	}
	return "", nil
}

// pageAddress trusts nothing in page, which has been in a caller's hands.
func pageAddress(first, page string) (*url.URL, error) {
	address, err := url.Parse(first)
	if err != nil || page == "" {
		return address, err
	}
	text, err := base64.RawURLEncoding.DecodeString(page)
	query, _ := url.ParseQuery(string(text))
	at := position(query)
	if err != nil || len(at) == 0 {
		return nil, errors.New("the cursor is not from this tool; leave it out to start again")
	}
	address.RawQuery += "&" + at.Encode()
	return address, nil
}
