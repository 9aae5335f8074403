package main

import (
	"fmt"
	"time"
)

var nextWeek = window{1, 8}

// firstAnswer is the time from a server's start to its answer about a salon's next week.
func (b *bench) firstAnswer(server *process, name string, booked taken) time.Duration {
	c := dial(server.address, 0)
	defer c.Close()
	body := c.do(overSchCP.query(b.url(name), nextWeek))
	answered := time.Since(server.began)
	overSchCP.verify(body, nextWeek, booked, booked)
	return answered
}

func (b *bench) memory() {
	b.out.head("Memory", "Resident", "Of it, not the program's file", "From start to the first answer")
	if b.wants("idle") {
		b.idle()
	}
	if b.large && b.wants("10,000 hosts") {
		b.manyHosts()
	}
}

// idle leaves each server alone for a while after its first answer.
func (b *bench) idle() {
	const rest = 3 * time.Second
	booked := takenOf(b.salon().booked)
	server := b.serve(b.copyOf(b.salon().database), 0)
	defer server.stop()
	answered := b.firstAnswer(server, "salon", booked)
	time.Sleep(rest)
	resident, own := server.memory("VmRSS"), server.memory("RssAnon")
	b.out.row("The salon, idle", megabytes(resident), megabytes(own), b.against(startTarget, answered.Seconds()))
	if b.peer == "" {
		return
	}
	b.onPeer(func(peer *process) {
		c := dial(peer.address, 0)
		defer c.Close()
		body := c.do(peerQuery(peer, nextWeek))
		answered := time.Since(peer.began)
		verifyPeerSlots(body, nextWeek, booked, booked)
		// Calnode derives a key as it starts, and gives that memory back only after some work.
		for range 200 {
			c.do(peerQuery(peer, nextWeek))
		}
		time.Sleep(3 * rest)
		b.out.row("The salon in Calnode, idle", megabytes(peer.memory("VmRSS")), megabytes(peer.memory("RssAnon")), took(answered))
	})
}

func (b *bench) manyHosts() {
	const hosts, each = 10_000, 100
	name := func(n int) string { return fmt.Sprint("salon-", n) }
	database, places := b.newFolder(), b.salon().booked[:each]
	b.seed(database, time.Now, func(s seeder) {
		together(4, func(lane int) {
			for n := lane; n < hosts; n += 4 {
				s.salon(name(n), places)
			}
		})
	})
	server, booked := b.serve(database, 0), takenOf(places)
	defer server.stop()
	answered := b.firstAnswer(server, name(0), booked)
	load{addresses: []string{server.address}, clients: clients, count: 3 * hosts}.run(func(c *connection, n int) {
		if body := c.do(overSchCP.query(b.url(name(n%hosts)), nextWeek)); n%100 == 0 {
			overSchCP.verify(body, nextWeek, booked, booked)
		}
	})
	b.out.row("10,000 hosts and a million bookings, each host asked three times, at the peak",
		megabytes(server.memory("VmHWM")), megabytes(server.memory("RssAnon")), took(answered))
}
