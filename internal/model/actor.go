package model

// Actor is who made a change to a booking. Only the host is shown it.
type Actor struct {
	Kind ActorKind `json:"kind"`
	// ID is that of a user, or the hash of a token or a rule.
	ID string `json:"id,omitzero"`
	// Label is the user's name, or the token's or rule's label, as it was then.
	Label string `json:"label,omitzero"`
	// Holder is the name of the user for whom a token acted, as it was then.
	Holder string `json:"holder,omitzero"`
}

// ActorKind is a sort of Actor.
type ActorKind string

// The kinds of actor.
const (
	// ActorUser is someone signed in at the desk's pages.
	ActorUser ActorKind = "user"
	// ActorToken is a desk token, at the desk's API or tools or at USP's business calls.
	ActorToken ActorKind = "token"
	// ActorCommandLine is whoever applied a host file, or imported a file, on the server.
	ActorCommandLine ActorKind = "command_line"
	// ActorGuest is the guest or their agent, at any door.
	ActorGuest ActorKind = "guest"
	// ActorParticipant is someone whom the guest invited.
	ActorParticipant ActorKind = "participant"
	// ActorRule is a person's signed rule, which said yes to what the guest asked.
	ActorRule ActorKind = "rule"
	// ActorPencil is the server itself, at a deadline or after reading an outside calendar.
	ActorPencil ActorKind = "pencil"
)
