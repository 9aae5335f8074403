package ops

import (
	"context"
	"reflect"
	"slices"

	"github.com/pencil-scheduling/pencil/internal/account/role"
	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/schcp"
)

var errNotOwn = schcp.Refuse(schcp.CodeNotPermitted, "", "you can change only your own hours and calendars; ask a manager for this")

// MayEdit reports whether the desk's user may change a resource's hours and calendars.
func (d *Desk) MayEdit(resource string) bool {
	return d.May(role.Manager) || resource != "" && resource == d.User.Column
}

// RequireEdit refuses unless MayEdit.
func (d *Desk) RequireEdit(resource string) error {
	if !d.MayEdit(resource) {
		return errNotOwn
	}
	return nil
}

// checkEdit refuses a change to the host file that reaches further than its user may.
func (d *Desk) checkEdit(present *host.Definition, edited *host.File) error {
	if d.May(role.Manager) {
		return nil
	}
	allowed := present.File()
	own, err := ResourceIn(allowed, d.User.Column)
	if err != nil {
		return errNotOwn
	}
	if changed, err := ResourceIn(edited, d.User.Column); err == nil {
		own.Hours, own.Overrides, own.Calendars = changed.Hours, changed.Overrides, changed.Calendars
	}
	if !reflect.DeepEqual(allowed, edited) {
		return errNotOwn
	}
	return nil
}

// ResourceIn finds a resource in a host file.
func ResourceIn(f *host.File, id string) (*host.ResourceFile, error) {
	i := slices.IndexFunc(f.Resources, func(r host.ResourceFile) bool { return r.ID == id })
	if i < 0 {
		return nil, schcp.Refuse(schcp.CodeNotFound, "", "that column is not among the staff and rooms")
	}
	return &f.Resources[i], nil
}

// Hours reads a resource's hours.
func (d *Desk) Hours(_ context.Context, resource string, _ struct{}) (deskapi.Hours, error) {
	if !d.HasColumn(resource) {
		return deskapi.Hours{}, errNotOwn
	}
	r, err := ResourceIn(d.Host.File(), resource)
	if err != nil {
		return deskapi.Hours{}, err
	}
	return deskapi.Hours{Hours: r.Hours, Overrides: r.Overrides}, nil
}

// SetHours replaces a resource's hours.
func (d *Desk) SetHours(ctx context.Context, resource string, in deskapi.Hours) (deskapi.Applied, error) {
	if err := d.RequireEdit(resource); err != nil {
		return deskapi.Applied{}, err
	}
	return d.Edit(ctx, "", func(f *host.File) error {
		r, err := ResourceIn(f, resource)
		if err != nil {
			return err
		}
		r.Hours, r.Overrides = in.Hours, in.Overrides
		return nil
	})
}
