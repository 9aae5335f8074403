package keyapp

import (
	"slices"

	"github.com/pencil-scheduling/pencil/internal/guest"
	"github.com/pencil-scheduling/pencil/internal/person"
)

func (r routes) addDeleting() {
	r.private("GET /delete", (*visit).showDelete)
	r.private("POST /delete", asking(func(v *visit) (*person.Consent, error) { return v.homes.ReviewDeletion(v.Ctx, v.home) }))
}

func (v *visit) showDelete() error {
	deletion, err := v.owner.Deletion(v.Ctx)
	if err != nil {
		return err
	}
	byLink, err := v.guest.Gatherings(v.Ctx)
	if err != nil {
		return err
	}
	organized := slices.DeleteFunc(byLink, func(e *guest.Errand) bool { return e.Gathering == nil })
	return v.Render("Delete your Pencil", deletePage(v, deletion, organized))
}

// showDeleted answers the yes itself, since no later page knows the person.
func (v *visit) showDeleted(a approval) error {
	v.session = nil
	v.DeleteCookie(sessionCookie)
	return v.Render("Your Pencil is deleted", deletedPage(v, a.Consent.Text))
}
