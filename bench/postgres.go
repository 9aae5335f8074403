package main

import (
	"fmt"
	"time"

	"github.com/pencil-scheduling/pencil/internal/store"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/internal/testkit/storetest"
)

// inSchema measures the salon on some nodes, in a schema that is dropped afterwards.
func (b *bench) inSchema(nodes int, measure func(database store.Options, nodes int) float64) string {
	database, drop, err := storetest.NewSchema(b.postgres, nil)
	must.Do(err)
	defer func() { must.Do(drop()) }()
	b.seed(database, time.Now, func(s seeder) { s.salon("salon", b.salon().booked) })
	return perSecond(measure(database, nodes))
}

func (b *bench) onPostgres() {
	if b.postgres == "" {
		return
	}
	b.out.head("PostgreSQL on the same cores, one host", "One node", "Two nodes")
	row := func(name string, measure func(database store.Options, nodes int) float64) {
		if b.wants(name) {
			b.out.row(name, b.inSchema(1, measure), b.inSchema(2, measure))
		}
	}
	for _, l := range []listing{overSchCP, overSignedSchCP} {
		row(fmt.Sprintf("%s: 7 days, one write per %d reads", l.name, readsPerWrite), func(database store.Options, nodes int) float64 {
			rate, _ := b.listRate(l, 7, database, nodes)
			return rate
		})
	}
	for _, w := range ways {
		row(w.name, func(database store.Options, nodes int) float64 {
			return b.bookRate(w, database, nodes, timedBookings/3)
		})
	}
}
