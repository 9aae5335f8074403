package desk

import (
	"net/http"
	"path"

	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/server/desk/api"
	"github.com/pencil-scheduling/pencil/internal/server/desk/ops"
	"github.com/pencil-scheduling/pencil/internal/web"
)

// contactLinks takes a key app's answer to a contact link, or a contact's address, and
// tells a person who opens a link in a browser what to do with it.
func contactLinks(site *ops.Site) http.Handler {
	return web.Guard(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodPost {
			web.Say(w, r, http.StatusOK, "An invitation to be contacts",
				"Copy this page's whole address. Then open your key app, which \"pencil me\" starts, and paste it under Contacts. "+
					"Your assistants can then find times that suit you both, and nothing is agreed without each of you.")
			return
		}
		api.Reply(r.Context(), w, site, http.StatusOK, struct{}{}, hearContact(site.Desk(r.Context()), r))
	}))
}

func hearContact(desk *ops.Desk, r *http.Request) error {
	if r.URL.Path == deskapi.AddressPath {
		address, err := api.Decode[deskapi.Address](r)
		if err != nil {
			return err
		}
		return desk.KeepAddress(r.Context(), address)
	}
	introduction, err := api.Decode[deskapi.Introduction](r)
	if err != nil {
		return err
	}
	return desk.Introduce(r.Context(), path.Base(r.URL.Path), introduction)
}
