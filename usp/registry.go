package usp

import (
	"strings"
	"time"
)

// How a business publishes its profile.
const (
	Standalone = "standalone"
	UCPNative  = "ucp_native"
)

// RegistryPath returns the path of a registry, given that path or that of its
// profile or one of its operations. It is empty, or ends in no slash.
func RegistryPath(path string) string {
	path = strings.TrimRight(path, "/")
	for _, below := range []string{ProfilePath, UCPProfilePath, SearchServices.Path, SearchBusinesses.Path, Register.Path} {
		if base, ok := strings.CutSuffix(path, below); ok {
			return strings.TrimRight(base, "/")
		}
	}
	return path
}

// RegisterRequest lists a business in a registry.
type RegisterRequest struct {
	ProfileURL     string            `json:"profile_url" jsonschema:"The business's /.well-known/usp or /.well-known/ucp URL."`
	DeploymentMode string            `json:"deployment_mode" jsonschema:"standalone or ucp_native."`
	Name           string            `json:"name"`
	Description    string            `json:"description,omitempty"`
	Verticals      []string          `json:"verticals" jsonschema:"The types of service offered, such as appointment."`
	Categories     []string          `json:"categories" jsonschema:"Category ids."`
	Location       *RegistryLocation `json:"location,omitzero"`
	Timezone       string            `json:"timezone" jsonschema:"IANA zone."`
}

// RegistryLocation is where a listed business is.
type RegistryLocation struct {
	Address     string       `json:"address,omitempty"`
	Coordinates *Coordinates `json:"coordinates,omitzero"`
}

// RegistrationRequest names a listing.
type RegistrationRequest struct {
	ID string `json:"id" jsonschema:"The listing's id."`
}

// UpdateRegistrationRequest replaces a listing.
type UpdateRegistrationRequest struct {
	RegistrationRequest
	RegisterRequest
}

// Registration is a business's listing.
type Registration struct {
	ID string `json:"id"`
	RegisterRequest
	// Status is active or inactive.
	Status    string    `json:"status"`
	CreatedAt time.Time `json:"created_at"`
}

// RegistrationResponse holds one listing.
type RegistrationResponse struct {
	Envelope
	Registration Registration `json:"registration"`
}

// RegistrySearch is what both of a registry's searches take.
type RegistrySearch struct {
	Query      string          `json:"query,omitempty" jsonschema:"Words to look for."`
	Location   *SearchArea     `json:"location,omitzero"`
	Verticals  []string        `json:"verticals,omitempty" jsonschema:"Types of service; any one is enough."`
	Categories []string        `json:"categories,omitempty" jsonschema:"Exact category ids; any one is enough."`
	Context    RegistryContext `json:"context,omitzero"`
	Pagination PageRequest     `json:"pagination,omitzero"`
}

// SearchArea is a circle on the map.
type SearchArea struct {
	Coordinates *Coordinates `json:"coordinates,omitzero"`
	RadiusKM    *float64     `json:"radius_km,omitzero"`
}

// RegistryContext describes the buyer.
type RegistryContext struct {
	Locale   string `json:"locale,omitempty" jsonschema:"BCP 47 tag."`
	Currency string `json:"currency,omitempty" jsonschema:"ISO 4217 code."`
}

// SearchBusinessesRequest looks for businesses.
type SearchBusinessesRequest struct {
	RegistrySearch
	DeploymentMode string `json:"deployment_mode,omitempty" jsonschema:"standalone or ucp_native."`
}

// SearchBusinessesResponse is a page of listings.
type SearchBusinessesResponse struct {
	Envelope
	Businesses []Registration `json:"businesses"`
	Pagination Pagination     `json:"pagination"`
}

// SearchServicesRequest looks for services, across businesses.
type SearchServicesRequest struct {
	RegistrySearch
	PriceRange    *PriceRangeFilter    `json:"price_range,omitzero"`
	DurationRange *DurationRangeFilter `json:"duration_range,omitzero"`
	DesiredTimes  []TimePreference     `json:"desired_service_time_ranges,omitempty" jsonschema:"When the buyer would like to start. It ranks services and excludes none."`
	PreferSooner  *bool                `json:"prefer_sooner_availability_slots,omitzero" jsonschema:"Rank services with earlier free times higher. True by default."`
}

// PriceRangeFilter compares a service's prices with a range; a nil bound is open.
type PriceRangeFilter struct {
	PriceFilter
	Currency string `json:"currency,omitempty" jsonschema:"ISO 4217 code. Nothing is converted."`
	Match    string `json:"match,omitempty" jsonschema:"overlap (the default), contained, contains or equals."`
}

// DurationRangeFilter compares a service's lengths with a range; a nil bound is open.
type DurationRangeFilter struct {
	MinMinutes *int   `json:"min_minutes,omitzero"`
	MaxMinutes *int   `json:"max_minutes,omitzero"`
	Match      string `json:"match,omitempty" jsonschema:"overlap (the default), contained, contains or equals."`
}

// TimePreference has At alone, Start alone, or Start and End, both included.
type TimePreference struct {
	At    time.Time `json:"at,omitzero" jsonschema:"One exact start. Give this or start, not both."`
	Start time.Time `json:"start,omitzero" jsonschema:"The earliest start."`
	End   time.Time `json:"end,omitzero" jsonschema:"The latest start."`
}

// SearchServicesResponse is a page of services.
type SearchServicesResponse struct {
	Envelope
	Services   []ServiceHit `json:"services"`
	Pagination Pagination   `json:"pagination"`
}

// ServiceHit is a service as a registry last saw it.
type ServiceHit struct {
	ServiceID   string      `json:"service_id"`
	ServiceName string      `json:"service_name"`
	Business    BusinessRef `json:"business"`
	// Category is a label; CategoryIDs are what filters match.
	Category        string            `json:"category"`
	CategoryIDs     []string          `json:"category_ids"`
	DurationMinutes int               `json:"duration_minutes,omitzero"`
	Pricing         Pricing           `json:"pricing"`
	Location        *RegistryLocation `json:"location,omitzero"`
	Timezone        string            `json:"timezone"`
	LastIndexedAt   time.Time         `json:"last_indexed_at,omitzero"`
	Hint            *Hint             `json:"availability_hint,omitzero"`
	RankSignals     *RankSignals      `json:"rank_signals,omitzero"`
}

// BusinessRef leads from a hit to its business.
type BusinessRef struct {
	ID             string `json:"id"`
	ProfileURL     string `json:"profile_url"`
	DeploymentMode string `json:"deployment_mode"`
	Name           string `json:"name"`
}

// RankSignals explain a hit's place. Each lies in [0, 1], or is nil if unknown.
type RankSignals struct {
	Relevance  float64  `json:"relevance"`
	Coverage   *float64 `json:"coverage"`
	Density    *float64 `json:"density"`
	Soonness   *float64 `json:"soonness"`
	HintUsable bool     `json:"hint_usable"`
}
