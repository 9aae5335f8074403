package main

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/base/safefile"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/site"
	"github.com/pencil-scheduling/pencil/internal/store"
	"github.com/pencil-scheduling/pencil/internal/testkit/testenv"
	"github.com/pencil-scheduling/pencil/schcp"
)

// ownServer is a person's calendar in a process and a database of its own.
type ownServer struct {
	agent.Member
	key *schcp.PrivateKey
	// desk works on the same database from this process.
	desk *engine.Desk
}

func startOwnServer(t *testing.T, name, zone string, key, organizer *schcp.PrivateKey) ownServer {
	t.Helper()
	fatal := func(err error) {
		if t.Helper(); err != nil {
			t.Fatal(err)
		}
	}
	free, err := net.Listen("tcp", "127.0.0.1:0")
	fatal(err)
	address, dir := free.Addr().String(), t.TempDir()
	s, err := site.Open(t.Context(), site.Options{Database: store.Options{Dir: dir}})
	fatal(err)
	t.Cleanup(func() { fatal(s.Close()) })
	definition, err := host.Parse(fmt.Appendf(nil,
		"{url: 'http://%s', name: %s, kind: person, timezone: %s, owner: '%s', contacts: ['%s'], hours: {mon-sun: '00:00-24:00'}, policies: {retention: P30D}}",
		address, name, zone, schcp.Principal(key.Public()), schcp.Principal(organizer.Public())))
	fatal(err)
	_, err = s.Engine.Apply(t.Context(), definition)
	fatal(err)
	h, err := s.Engine.Host(t.Context(), address)
	fatal(err)

	fatal(free.Close())
	stop, err := testenv.Launch(address, exec.Command("pencil", "serve", "--data", dir, "--listen", address))
	fatal(err)
	t.Cleanup(stop)
	return ownServer{agent.Member{URL: address, Service: "meet"}, key, s.Engine.Desk(h)}
}

func TestMembersOnSeparateServersConfirmOneHash(t *testing.T) {
	t.Parallel()
	organizer, key := schcp.NewKey(), schcp.NewKey()
	var servers []ownServer
	for i, zone := range strings.Fields(`America/Toronto Asia/Kathmandu Pacific/Chatham Europe/Lisbon Asia/Kolkata
		Australia/Lord_Howe America/St_Johns Pacific/Kiritimati America/Santiago UTC`) {
		person := organizer
		if i > 0 {
			person = schcp.NewKey()
		}
		servers = append(servers, startOwnServer(t, fmt.Sprint("Member", i), zone, person, organizer))
	}
	for _, size := range []int{2, 3, 10} {
		t.Run(fmt.Sprint(size, " members"), func(t *testing.T) {
			ctx := t.Context()
			fatal := func(err error) {
				if t.Helper(); err != nil {
					t.Fatal(err)
				}
			}
			standing, err := schcp.SignMandate(organizer, agent.Standing(key.Public(), time.Now()))
			fatal(err)
			planner := agent.Planner{Client: agent.Client{Key: key, Mandate: standing}, Journal: agent.FileJournal{Dir: t.TempDir()}}
			var members []agent.Member
			for _, server := range servers[:size] {
				members = append(members, server.Member)
			}
			from := time.Now().AddDate(0, 0, 2)
			times, err := planner.CommonTimes(ctx, agent.Search{Members: members, From: from, To: from.AddDate(0, 0, 1), Duration: 45 * time.Minute})
			fatal(err)
			m, err := planner.Arrange(ctx, agent.Invitation{
				Title: "Call", Slot: times[0], Place: &schcp.Place{Name: "By phone"}, Members: members, Organizer: schcp.Guest{Name: "Member0"},
			})
			fatal(err)
			approval, err := m.Draft().Sign(organizer, key.Public(), time.Now())
			fatal(err)
			m, err = planner.Approve(ctx, m.ID, approval)
			fatal(err)
			hash := schcp.Hash(approval.Contract)
			for i := 1; i < size; i++ {
				yes, err := schcp.SignAcceptance(servers[i].key, hash, time.Now())
				fatal(err)
				_, err = servers[i].desk.Approve(ctx, m.Seats[i].Booking.ID, engine.Approval{Acceptance: yes})
				fatal(err)
			}
			m, err = planner.Finish(ctx, m.ID)
			fatal(err)

			bundle, err := m.Evidence()
			fatal(err)
			for _, jws := range bundle.Receipts {
				receipt, err := schcp.UnverifiedReceipt(jws)
				if fatal(err); receipt.ContractHash != hash || receipt.Booking.Status != schcp.StatusConfirmed {
					t.Errorf("%s is %s on %s, want confirmed on %s", receipt.Host.ID, receipt.Booking.Status, receipt.ContractHash, hash)
				}
			}
			path := filepath.Join(t.TempDir(), "meeting.json")
			fatal(safefile.WriteJSON(path, bundle))
			verify := exec.Command("pencil", "verify", path, "--online", "--data", t.TempDir())
			verify.Stderr = os.Stderr
			told, err := verify.Output()
			if fatal(err); strings.Count(string(told), "said yes in person") != size-1 || strings.Count(string(told), "is confirmed") != size {
				t.Errorf("pencil verify says:\n%s", told)
			}
		})
	}
}
