package deskapi

import (
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/schcp"
)

// Service is one line of the host's menu.
type Service struct {
	schcp.Named
	// Duration and Price are the usual ones. Price is before the party's size, the length and any fees count.
	Duration schcp.Duration `json:"duration,omitzero"`
	Price    *schcp.Money   `json:"price,omitzero"`
	Seats    int            `json:"seats,omitzero"`
	Unlisted bool           `json:"unlisted,omitzero"`
	// Levels has each resource among which the price or the length differs.
	Levels []Option `json:"levels,omitempty"`
	// Addons each add their duration and price.
	Addons    []Option          `json:"addons,omitempty"`
	Questions []ServiceQuestion `json:"questions,omitempty"`
	Timetable []Class           `json:"timetable,omitempty"`
}

// Option is a resource or an add-on, with its time and price.
type Option struct {
	schcp.Named
	Duration schcp.Duration `json:"duration,omitzero"`
	Price    *schcp.Money   `json:"price,omitzero"`
}

// ServiceQuestion is something that a service asks of whoever books it.
type ServiceQuestion struct {
	ID       string            `json:"id"`
	Label    string            `json:"label"`
	Type     host.QuestionType `json:"type"`
	Options  []string          `json:"options,omitempty"`
	Required bool              `json:"required,omitzero"`
}

// Class is one weekly start of a timetable, written as in the host file.
type Class struct {
	Day   string   `json:"day"`
	At    string   `json:"at"`
	With  []string `json:"with"`
	From  string   `json:"from,omitzero"`
	Until string   `json:"until,omitzero"`
}
