package terminal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/me/keystore"
	"github.com/pencil-scheduling/pencil/internal/me/unsigned"
	"github.com/pencil-scheduling/pencil/schcp"
)

// Bookings lists the person's bookings: those to come, or all that are kept. It
// asks every host that they have used, or the one at url; where one does not
// answer, it shows what was last seen, and says so.
func (g *Guest) Bookings(ctx context.Context, url string, all bool) error {
	listed, err := g.refresh(ctx, url)
	if err != nil {
		return err
	}
	records, err := g.Store.Records()
	if err != nil {
		return err
	}
	origin, _, _ := agent.Origin(url)
	results, texts, hidden := []bookingResult{}, []string{}, 0
	for _, record := range records {
		switch {
		case url != "" && record.URL != origin:
		case !all && g.isOver(record.Booking.Slot) && g.isOver(record.Current().Slot):
			hidden++
		default:
			result := resultOf(record)
			ids, answered := listed[record.URL]
			result.Stale = !slices.Contains(ids, result.ID)
			if answered && result.Stale && result.Status.Live() && g.Store.Now().Before(result.Start) {
				g.say("%s no longer has booking %s. It may have been called off, and its record erased: ask them.", result.Host.Name, result.ID)
			}
			results = append(results, result)
		}
	}
	if err := g.resumeUnsigned(ctx, ""); err != nil {
		return err
	}
	others, err := g.unsignedBookings(ctx, func(b *unsigned.Booking) bool { return url == "" || b.Address() == origin || b.Address() == url })
	if err != nil {
		return err
	}
	for _, b := range others {
		if all || !g.isOver(b.Slot) {
			results = append(results, b.result())
		} else {
			hidden++
		}
	}
	slices.SortStableFunc(results, func(a, b bookingResult) int { return a.Start.Compare(b.Start) })
	for _, result := range results {
		texts = append(texts, result.text())
	}
	if len(texts) == 0 {
		texts = append(texts, "You have no bookings to come.")
	}
	if hidden > 0 {
		texts = append(texts, fmt.Sprintf("Past bookings (%d) are shown with --all.", hidden))
	}
	return g.result(struct {
		Bookings []bookingResult `json:"bookings"`
	}{results}, strings.Join(texts, "\n\n"))
}

func (g *Guest) isOver(slot schcp.Slot) bool { return !g.Store.Now().Before(agent.EndOf(slot)) }

// refresh brings the records up to date, and returns the ids of the bookings at
// each host that answered.
func (g *Guest) refresh(ctx context.Context, url string) (listed map[string][]string, err error) {
	if hasKey, err := g.Store.HasKey(); err != nil || !hasKey {
		return nil, err
	}
	person, err := g.Store.Person()
	if err != nil {
		return nil, err
	}
	hosts := person.Hosts
	if url != "" {
		origin, _, err := agent.Origin(url)
		if err != nil {
			return nil, err
		}
		hosts = []string{origin}
	}
	client, err := g.agent(ctx)
	if errors.Is(err, errNoInput) {
		g.say("Without your passphrase, bookings are shown as last seen.")
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	if err := g.resume(ctx, ""); err != nil {
		return nil, err
	}
	return g.readHosts(ctx, client, hosts)
}

func (g *Guest) readHosts(ctx context.Context, client agent.Client, hosts []string) (listed map[string][]string, err error) {
	ids, failures := make([][]string, len(hosts)), make([]error, len(hosts))
	var group errgroup.Group
	group.SetLimit(8)
	for i, url := range hosts {
		group.Go(func() error {
			var bookings []*agent.Booking
			host, err := client.Discover(ctx, url)
			if err == nil {
				bookings, err = host.Bookings(ctx)
			}
			failures[i] = err
			for _, b := range bookings {
				ids[i] = append(ids[i], b.ID)
				if _, err := g.Store.KeepRead(url, b); err != nil {
					return err
				}
			}
			if len(bookings) == 0 {
				return nil
			}
			return g.Store.UseHost(url)
		})
	}
	err = group.Wait()
	person, _ := g.Store.Person() // It has just been read.
	listed, used := map[string][]string{}, person.Hosts
	for i, failure := range failures {
		if failure == nil {
			listed[hosts[i]] = ids[i]
		} else if !errors.Is(failure, agent.ErrNotAHost) || slices.Contains(used, hosts[i]) {
			g.say("Bookings at %s are shown as last seen: %v.", hosts[i], failure)
		}
	}
	return listed, err
}

// current is one of the person's bookings, just read from its host.
type current struct {
	keystore.Record
	// Booking is what the host has, and so what can be acted on. It hides the record's.
	Booking *agent.Booking
	client  agent.Client
	host    *agent.Host
}

func (c current) proof() keystore.Proof { return keystore.ProofOf(c.URL, c.Booking) }

// open finds the booking that an id, or its start or end, names.
func (g *Guest) open(ctx context.Context, id string) (c current, err error) {
	if c.Record, err = g.find(id); errors.Is(err, errNoBooking) {
		if _, err := g.refresh(ctx, ""); err != nil {
			return c, err
		}
		c.Record, err = g.find(id)
	}
	if err != nil {
		return c, err
	}
	if c.client, err = g.agent(ctx); err != nil {
		return c, err
	}
	if c.host, err = discover(ctx, c.client, c.URL); err != nil {
		return c, err
	}
	if err := g.resume(ctx, c.URL); err != nil {
		return c, err
	}
	id = c.Record.Booking.ID
	b, err := c.host.Booking(ctx, id)
	if agent.IsNotFound(err) {
		return c, fmt.Errorf("%s no longer has booking %s: it was cancelled or is over, and its record has been erased", c.host.Host.Name, id)
	}
	if err != nil {
		return c, g.explain(c.host, err)
	}
	if c.Record, err = g.Store.KeepRead(c.URL, b); err != nil {
		return c, err
	}
	c.Booking = c.Current()
	if differs := c.Differs(); differs != "" {
		g.say("%s", differs)
	}
	return c, nil
}

var errNoBooking = errors.New("you have no such booking")

func (g *Guest) find(id string) (keystore.Record, error) {
	const fewest = 4
	records, err := g.Store.Records()
	if err != nil {
		return keystore.Record{}, err
	}
	id = strings.TrimSpace(id)
	matching := func(match func(string) bool) []keystore.Record {
		return slices.DeleteFunc(slices.Clone(records), func(r keystore.Record) bool { return !match(r.Booking.ID) && r.ReceiptFile != cmp.Or(id, "-") })
	}
	found := matching(func(whole string) bool { return whole == id })
	if len(found) == 0 && len(id) >= fewest {
		found = matching(func(whole string) bool { return strings.HasPrefix(whole, id) || strings.HasSuffix(whole, id) })
	}
	switch len(found) {
	case 0:
		return keystore.Record{}, fmt.Errorf("%w as %q in %s\nList yours with: pencil bookings", errNoBooking, id, g.Store.Dir)
	case 1:
		return found[0], nil
	}
	return keystore.Record{}, fmt.Errorf("%q fits %d of your bookings; give more of the id, or the path of its receipt", id, len(found))
}

// Cancel calls a booking off, once the person has signed that.
func (g *Guest) Cancel(ctx context.Context, id, message string) error {
	why := schcp.CancelRequest{Message: message}
	if _, err := schcp.Encode(&why); err != nil {
		return err
	}
	if b, err := g.openUnsigned(ctx, id); err != nil {
		return err
	} else if b != nil {
		return g.cancelUnsigned(ctx, *b, message)
	}
	c, err := g.open(ctx, id)
	if err != nil {
		return err
	}
	if !c.Booking.Status.Live() {
		g.say("There is nothing to cancel.")
		return g.report(c.Record)
	}
	return g.act(ctx, c, g.Store.ReviewCancel, func(host *agent.Host) (*agent.Booking, error) { return host.Cancel(ctx, c.Booking.ID, why) })
}

// Reconfirm tells a host that asks for it that the person is still coming.
func (g *Guest) Reconfirm(ctx context.Context, id string) error {
	c, err := g.open(ctx, id)
	if err != nil {
		return err
	}
	switch asked := c.Booking.Reconfirm; {
	case asked == nil || !asked.ReconfirmedAt.IsZero() || !c.Booking.Status.Live():
		g.say("There is nothing to reconfirm.")
		return g.report(c.Record)
	case g.Store.Now().Before(asked.OpensAt):
		return fmt.Errorf("it is too early: reconfirm from %s", schcp.TimeWords(asked.OpensAt, c.host.Host.Timezone))
	}
	return g.act(ctx, c, g.Store.ReviewReconfirm, func(host *agent.Host) (*agent.Booking, error) { return host.Reconfirm(ctx, c.Booking.ID) })
}

type review func(context.Context, schcp.PublicKey, keystore.Proof) (*keystore.Consent, error)

// act has the person sign for a call that is harmless to repeat, and makes it.
func (g *Guest) act(ctx context.Context, c current, review review, call func(*agent.Host) (*agent.Booking, error)) error {
	consent, err := review(ctx, c.client.Key.Public(), c.proof())
	if err != nil {
		return err
	}
	signature, err := g.sign(ctx, consent)
	if err != nil {
		return fmt.Errorf("%w\nThe booking stays as it was", err)
	}
	b, err := call(c.host.Under(signature.Mandate))
	if errors.Is(err, agent.ErrNoAnswer) {
		return fmt.Errorf("%w\nIt may have gone through. Run the same command again to be sure", err)
	}
	return g.keep(c, b, err)
}

// keep saves and reports the booking that a call answered with.
func (g *Guest) keep(c current, b *agent.Booking, err error) error {
	if err != nil {
		return g.explain(c.host, err)
	}
	record, err := g.Store.KeepRead(c.URL, b)
	if err != nil {
		return err
	}
	return g.report(record)
}
