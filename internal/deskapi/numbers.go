package deskapi

import (
	"github.com/pencil-scheduling/pencil/internal/engine/numbers"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
)

// Numbers are those of a run of whole days. Their dates are like 2027-03-01, on the host's clock.
type Numbers struct {
	From string `json:"from"`
	To   string `json:"to"`
	// CompleteFrom is set if retention may have erased bookings of the period's days before it.
	CompleteFrom string `json:"complete_from,omitzero"`
	// FullnessFrom is set if the days before it are left out of the Resources' minutes and seats.
	FullnessFrom string            `json:"fullness_from,omitzero"`
	Total        numbers.Counts    `json:"total"`
	Step         numbers.Step      `json:"step"`
	Parts        []PartNumbers     `json:"parts"`
	Resources    []ResourceNumbers `json:"resources"`
	// Doors has the one with the most bookings first.
	Doors []DoorNumbers `json:"doors"`
}

// PartNumbers are those of one day, week or month.
type PartNumbers struct {
	From string `json:"from"`
	To   string `json:"to"`
	numbers.Counts
}

// DoorNumbers are those of the bookings that came by one door.
type DoorNumbers struct {
	Door model.Door `json:"door"`
	numbers.Counts
}

// ResourceNumbers say how full a person, a room or some equipment was.
type ResourceNumbers struct {
	ID      string            `json:"id"`
	Name    string            `json:"name"`
	Type    host.ResourceType `json:"type,omitzero"`
	Removed bool              `json:"removed,omitzero"`
	numbers.Counts
	BookedMinutes    int `json:"booked_minutes"`
	AvailableMinutes int `json:"available_minutes"`
	// PercentFull is nil if there was no time to book.
	PercentFull *int `json:"percent_full,omitzero"`
	Seats       int  `json:"seats,omitzero"`
	SeatsBooked int  `json:"seats_booked,omitzero"`
}
