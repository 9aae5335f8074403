package ops

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/pencil-scheduling/pencil/internal/account/role"
	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/engine/client"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/text/typing"
	"github.com/pencil-scheduling/pencil/schcp"
)

// HasClients reports whether the host keeps clients, and whoever is at the desk may see them.
func (d *Desk) HasClients() bool { return client.KeptBy(d.Host.Definition) && d.May(role.FrontDesk) }

func (d *Desk) clientRecord(c *model.Client) deskapi.ClientRecord {
	return deskapi.ClientRecord{
		ID: c.ID, Revision: c.Revision, Guest: c.Contact, Unconfirmed: c.Unconfirmed,
		AlsoKnownAs: c.Aliases, Notes: c.Notes, Since: d.Host.InZone(c.Created),
	}
}

// Clients lists a page of clients, by name.
func (d *Desk) Clients(ctx context.Context, search, cursor string, limit int) (page deskapi.List[deskapi.ClientRecord], err error) {
	if limit, err = pageSize(limit); err != nil {
		return page, err
	}
	found, next, err := d.Records.Clients(ctx, strings.TrimSpace(search), cursor, limit)
	return deskapi.List[deskapi.ClientRecord]{Items: each(found, d.clientRecord), Cursor: next}, err
}

// Client reads a client with their history.
func (d *Desk) Client(ctx context.Context, id string) (deskapi.ClientFile, error) {
	file, err := d.Records.Client(ctx, id)
	if err != nil {
		return deskapi.ClientFile{}, err
	}
	visits := file.Visits(d.Now)
	view := deskapi.ClientFile{
		ClientRecord: d.clientRecord(file.Client), Visits: len(visits), NoShows: file.NoShows(), LateCancellations: file.LateCancellations(),
		Upcoming: len(file.Upcoming(d.Now)), ErasedAt: d.Host.InZone(file.EraseAt()),
		Bookings: each(file.Bookings, d.View), ToConfirm: each(file.Doubtful(), (*model.Booking).RecordID),
	}
	if len(visits) > 0 {
		view.LastVisit = d.Host.InZone(visits[0].Start)
	}
	if usual := file.Usual(d.Host.Definition, d.Now); usual != nil {
		view.Usual = &deskapi.Usual{
			Service: schcp.Named{ID: usual.Service.ID, Name: usual.Service.NameWith(usual.Addons)},
			Addons:  each(usual.Addons, func(addon host.Addon) string { return addon.ID }), PartySize: usual.PartySize,
		}
		if usual.With != nil {
			view.Usual.With = new(d.resource(usual.With.ID))
		}
	}
	return view, nil
}

// FindClients reads the first few clients that a search finds, and reports whether there are more.
func (d *Desk) FindClients(ctx context.Context, search string, most int) (files []deskapi.ClientFile, more bool, err error) {
	page, err := d.Clients(ctx, search, "", most)
	if err != nil {
		return nil, false, err
	}
	for _, c := range page.Items {
		file, err := d.Client(ctx, c.ID)
		if err != nil {
			return nil, false, err
		}
		files = append(files, file)
	}
	return files, page.Cursor != "", nil
}

// AddClient writes down someone who has no booking yet.
func (d *Desk) AddClient(ctx context.Context, in deskapi.NewClient) (deskapi.ClientRecord, error) {
	contact, err := typing.Guest(in.Guest, d.Host.Home())
	if err != nil {
		return deskapi.ClientRecord{}, err
	}
	c, err := d.Records.AddClient(ctx, engine.ClientDetails{Contact: contact, Notes: typing.Text(in.Notes)})
	if err != nil {
		return deskapi.ClientRecord{}, err
	}
	return d.clientRecord(c), nil
}

// changeContact checks only what changes, since a program may have given an address that a form would refuse.
func (d *Desk) changeContact(contact *schcp.Guest, in deskapi.ContactChange) (err error) {
	if in.Name != nil && *in.Name != contact.Name {
		contact.Name = typing.Line(*in.Name)
	}
	if in.Email != nil && *in.Email != contact.Email {
		if contact.Email, err = typing.Email(*in.Email); err != nil {
			return err
		}
	}
	if in.Phone != nil && *in.Phone != contact.Phone {
		contact.Phone, err = typing.Phone(*in.Phone, d.Host.Home())
	}
	return err
}

// ChangeClient changes a client's contact details or notes.
func (d *Desk) ChangeClient(ctx context.Context, id string, in deskapi.ClientChange) (deskapi.ClientFile, error) {
	err := d.Records.EditClient(ctx, id, in.Revision, func(c *model.Client) error {
		if in.Notes != nil {
			c.Notes = typing.Text(*in.Notes)
		}
		client.AddNotes(c, typing.Text(in.AddNote))
		c.Aliases = slices.DeleteFunc(c.Aliases, func(alias schcp.Guest) bool { return slices.Contains(in.Forget, alias) })
		if in.ContactChange != (deskapi.ContactChange{}) {
			c.Unconfirmed = false
		}
		return d.changeContact(&c.Contact, in.ContactChange)
	})
	return d.changedClient(ctx, id, err)
}

func (d *Desk) changedClient(ctx context.Context, id string, err error) (deskapi.ClientFile, error) {
	if err != nil {
		return deskapi.ClientFile{}, err
	}
	return d.Client(ctx, id)
}

// ConfirmClient records that some bookings are a client's.
func (d *Desk) ConfirmClient(ctx context.Context, id string, in deskapi.ClientBookings) (deskapi.ClientFile, error) {
	return d.changedClient(ctx, id, d.Records.ConfirmClient(ctx, id, in.Bookings))
}

// MergeClients makes another client part of this one.
func (d *Desk) MergeClients(ctx context.Context, id string, in deskapi.Merge) (deskapi.ClientFile, error) {
	return d.changedClient(ctx, id, d.Records.MergeClients(ctx, id, in.ClientID))
}

// SplitClient gives some of a client's bookings to a new client, and answers with that one.
func (d *Desk) SplitClient(ctx context.Context, id string, in deskapi.ClientBookings) (deskapi.ClientFile, error) {
	other, err := d.Records.SplitClient(ctx, id, in.Bookings)
	if err != nil {
		return deskapi.ClientFile{}, err
	}
	return d.Client(ctx, other.ID)
}

// ExportClient gives what is kept of a client, without what would tell of the staff or of other guests.
func (d *Desk) ExportClient(ctx context.Context, id string) (deskapi.ClientExport, error) {
	file, entries, err := d.Records.ExportClient(ctx, id)
	if err != nil {
		return deskapi.ClientExport{}, err
	}
	bookings := each(file.Bookings, func(b *model.Booking) deskapi.Booking {
		view := d.View(b)
		view.Source, view.Client, view.Draft = "", nil, nil
		for i, step := range view.History {
			view.History[i].By = model.Actor{Kind: step.By.Kind}
		}
		for i, mark := range view.CheckIns {
			view.CheckIns[i].By = model.Actor{Kind: mark.By.Kind}
		}
		return view
	})
	return deskapi.ClientExport{
		Host: d.Host.Name, ExportedAt: d.Now, Client: d.clientRecord(file.Client), Bookings: bookings, Waitlist: each(entries, d.entry),
	}, nil
}

// EraseClient erases a client and their bookings, and the kept files of imports that name them.
func (d *Desk) EraseClient(ctx context.Context, id string) (deskapi.ErasedClient, error) {
	file, err := d.Records.Client(ctx, id)
	if err != nil {
		return deskapi.ErasedClient{}, err
	}
	// It cannot be asked for again once the client is gone, so it goes on if whoever asked stops waiting.
	ctx = context.WithoutCancel(ctx)
	count, err := d.Records.EraseClient(ctx, id)
	if err != nil {
		return deskapi.ErasedClient{}, err
	}
	contacts := file.Contacts()
	for _, b := range file.Bookings {
		if !slices.Contains(contacts, b.Contact) {
			contacts = append(contacts, b.Contact)
		}
	}
	return deskapi.ErasedClient{Bookings: count}, d.importFiles().EraseNaming(ctx, contacts)
}

// completed fills in what a booking for a client leaves out: their contact details and, if it asks, their usual.
func (d *Desk) completed(ctx context.Context, in deskapi.NewBooking) (deskapi.NewBooking, error) {
	if in.ClientID == "" {
		if in.Usual {
			return in, typing.Invalid("client_id", "usual needs a client_id")
		}
		return in, nil
	}
	c, err := d.Client(ctx, in.ClientID)
	if err != nil {
		return in, err
	}
	if in.Guest == (schcp.Guest{}) {
		in.Guest = c.Guest
	}
	switch usual := c.Usual; {
	case !in.Usual:
	case usual == nil:
		return in, typing.Invalid("usual", "this client has no usual yet; name the service")
	case in.Service != "" && in.Service != usual.Service.ID:
		return in, typing.Invalid("usual", "this client's usual is %s; leave out either the service or usual", usual.Service.Name)
	default:
		in.Service, in.PartySize = usual.Service.ID, cmp.Or(in.PartySize, usual.PartySize)
		if in.Addons == nil {
			in.Addons = usual.Addons
		}
		if in.Resource == "" && usual.With != nil {
			in.Resource = usual.With.ID
		}
	}
	return in, nil
}
