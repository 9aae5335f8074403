package uspapi

import (
	"net/http"
	"strconv"

	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/server"
	"github.com/pencil-scheduling/pencil/internal/web/pagelink"
	"github.com/pencil-scheduling/pencil/usp"
)

// An assistant without keys can find a time and cannot book it. These links let
// it hand its person that last step, on the booking page.

// slotPath, followed by a slot's id, leads to the page with that slot chosen.
const slotPath = "/usp/book/"

// pageFor is the path that preselects as much of a slot as can be read.
func pageFor(def *host.Definition, service, slotID string, party int) string {
	ask, err := parseSlot(def, "", slotID)
	if err != nil {
		ask.Service = service
	}
	s := offeredService(def, ask.Service)
	if s == nil {
		return "/"
	}
	choice := pagelink.Choice{Service: s.ID}
	if party > s.Party.Min {
		choice.Party = party
	}
	if err == nil {
		choice.Start, choice.Resource, choice.Location = ask.Start, ask.Resource, ask.Location
		if request, err := ask.Request(); err == nil && s.Length.Variable() {
			choice.Length = request.Length(def)
		}
	}
	return choice.Path()
}

func serveSlotLink(w http.ResponseWriter, r *http.Request) {
	party, _ := strconv.Atoi(r.URL.Query().Get("party")) // The page asks for what is missing.
	http.Redirect(w, r, pageFor(server.From(r.Context()).Host.Definition, "", r.URL.Path[len(slotPath):], party), http.StatusSeeOther)
}

// byHand is the page on which a person can do what a request asks, if there is one.
func byHand(h *engine.Host, request any) string {
	switch r := request.(type) {
	case *usp.CreateBookingRequest:
		return h.URL + pageFor(h.Definition, r.ServiceID, r.SlotID, int(r.PartySize))
	case *usp.HoldRequest:
		return h.URL + pageFor(h.Definition, r.ServiceID, r.SlotID, int(r.Spots))
	case *usp.JoinRequest:
		return h.URL + pageFor(h.Definition, r.ServiceID, r.SlotID, 0)
	}
	return ""
}

// pageMessage says once how any slot becomes a link, which spares each slot its own.
func (p *slotPage) pageMessage() usp.Message {
	link := p.def.URL + slotPath + "SLOT_ID"
	if p.party > p.service.Party.Min {
		link += "?party=" + strconv.Itoa(p.party)
	}
	return usp.Message{Type: usp.MessageInfo, Code: "booking_page",
		Content: "A person can book these in a browser at " + p.def.URL + pageFor(p.def, p.service.ID, "", p.party) +
			" or, with one slot chosen, at " + link}
}
