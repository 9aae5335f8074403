package deskapi

import (
	"time"

	"github.com/pencil-scheduling/pencil/internal/account/role"
	"github.com/pencil-scheduling/pencil/internal/host"
)

// Member is someone who can sign in to a desk.
type Member struct {
	ID    string    `json:"id"`
	Name  string    `json:"name,omitzero"`
	Email string    `json:"email,omitzero"`
	Role  role.Role `json:"role"`
	// Column is the id of the resource that is theirs. Staff see no other.
	Column string `json:"column,omitzero"`
}

// MemberChange names what is to change about a member.
type MemberChange struct {
	Name   *string    `json:"name,omitzero"`
	Role   *role.Role `json:"role,omitzero"`
	Column *string    `json:"column,omitzero"`
}

// NewInvitation invites someone to the team.
type NewInvitation struct {
	Name   string    `json:"name"`
	Email  string    `json:"email,omitzero"`
	Role   role.Role `json:"role"`
	Column string    `json:"column,omitzero"`
}

// Invitation is one that has not been accepted yet.
type Invitation struct {
	ID string `json:"id"`
	NewInvitation
	ExpiresAt time.Time `json:"expires_at"`
	// URL is given only when it is made. It is then mailed, unless NotMailed says why not.
	URL       string `json:"url,omitzero"`
	NotMailed string `json:"not_mailed,omitzero"`
}

// Team is everyone who has a way into a desk.
type Team struct {
	Members     []Member     `json:"members"`
	Invitations []Invitation `json:"invitations"`
}

// Hours are one resource's, as in the host file. Without weekly hours it keeps the host's.
type Hours struct {
	Hours     host.RangesFile `json:"hours,omitzero"`
	Overrides host.RangesFile `json:"overrides,omitzero"`
}
