package oauth

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/pencil-scheduling/pencil/internal/base/cache"
	"github.com/pencil-scheduling/pencil/internal/base/outbound"
)

const (
	fetchTimeout = 5 * time.Second
	longestKept  = time.Hour
)

// clientMetadata is what a client says of itself, in its document or when it registers.
type clientMetadata struct {
	ID string `json:"client_id"`
	// Name is required of a document, and never shown: anyone can claim any.
	Name        string   `json:"client_name"`
	Redirects   []string `json:"redirect_uris"`
	AuthMethod  string   `json:"token_endpoint_auth_method"`
	AuthMethods []string `json:"token_endpoint_auth_methods_supported"`
}

func (m clientMetadata) check(clientID string) error {
	switch {
	case m.ID != clientID:
		return errors.New("its client_id is not its own address")
	case m.Name == "" || len(m.Redirects) == 0:
		return errors.New("it lacks client_name or redirect_uris")
	case m.AuthMethod != "" && m.AuthMethod != noSecret && !slices.Contains(m.AuthMethods, noSecret):
		return errors.New(`it does not list "none" as a way to authenticate at the token endpoint`)
	}
	return nil
}

type keptDocument struct {
	redirects []string
	fetched   time.Time
	life      time.Duration
}

// keptDocuments are public, and the same for every user.
var keptDocuments = cache.NewLazy(1<<20, func(clientID string, kept keptDocument) int {
	return 256 + len(clientID) + len(strings.Join(kept.redirects, ""))
})

// documentAddress reads a client's id that is the address of its metadata document.
func documentAddress(clientID string) (u *url.URL, ok bool) {
	u, ok = parseAddress(clientID)
	if !ok {
		return nil, false
	}
	file := strings.TrimSuffix(u.Path, "/")
	return u, file != "" && path.Clean(file) == file
}

// documentRedirects returns the redirect addresses that a client's document lists.
func (s Server) documentRedirects(ctx context.Context, clientID string, address *url.URL) ([]string, error) {
	// This comes before the cache, which hosts of either reach share.
	reach := outbound.ReachOf(s.Origin)
	if err := reach.Check(address); err != nil {
		return nil, err
	}
	now := s.Now()
	if kept, found := keptDocuments().GetIfPresent(clientID); found && now.Sub(kept.fetched).Abs() < kept.life {
		return kept.redirects, nil
	}
	metadata, life, err := fetchDocument(ctx, reach, clientID)
	if err != nil {
		return nil, err
	}
	if life > 0 {
		keptDocuments().Set(clientID, keptDocument{metadata.Redirects, now, life})
	}
	return metadata.Redirects, nil
}

// fetchDocument follows no redirect, so the host that the user is shown is the one that spoke.
func fetchDocument(ctx context.Context, reach outbound.Reach, clientID string) (metadata clientMetadata, life time.Duration, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, clientID, nil)
	if err != nil {
		return metadata, 0, err
	}
	request.Header.Set("Accept", "application/json")
	response, err := outbound.Client{Reach: reach, Timeout: fetchTimeout, MaxBytes: largestMetadata}.Do(request)
	if err != nil {
		return metadata, 0, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return metadata, 0, fmt.Errorf("its address answers with the status %d", response.StatusCode)
	}
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return metadata, 0, err
	}
	if json.Unmarshal(body, &metadata) != nil {
		return metadata, 0, errors.New("it is not a client metadata document in JSON")
	}
	return metadata, cacheLife(response.Header.Get("Cache-Control")), metadata.check(clientID)
}

var maxAge = regexp.MustCompile(`\bmax-age=([0-9]{1,9})\b`)

func cacheLife(control string) time.Duration {
	age := maxAge.FindStringSubmatch(control)
	if age == nil || strings.Contains(control, "no-store") || strings.Contains(control, "no-cache") {
		return 0
	}
	seconds, _ := strconv.Atoi(age[1]) // Nine digits always fit.
	return min(time.Duration(seconds)*time.Second, longestKept)
}
