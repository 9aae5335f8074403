package main

import (
	"context"
	"strings"

	"github.com/pencil-scheduling/pencil/internal/terminal"
)

type searchCmd struct {
	Words    []string `arg:"" help:"A service, a trade or a business, in everyday words."`
	Near     string   `help:"A latitude and a longitude." placeholder:"LAT,LNG"`
	Within   float64  `help:"Kilometres from --near (default: 10)." placeholder:"KM"`
	When     string   `help:"Put first what is likely to be free then, on your own clock." placeholder:"WHEN"`
	MaxPrice string   `help:"The most to pay, with its currency." placeholder:"PRICE"`
	Sort     string   `help:"Put the cheapest or the nearest of all matches first: price or distance." placeholder:"ORDER"`
	Registry []string `help:"Search here, and not in the registries that you chose." placeholder:"URL"`
	guestFlags
}

func (searchCmd) Help() string {
	return `  pencil search haircut --near 43.65,-79.38 --when "friday afternoon" --max-price "50 CAD" --sort price`
}

func (c searchCmd) Run(ctx context.Context) error {
	enquiry := terminal.Enquiry{Words: strings.Join(c.Words, " "), Near: c.Near, Km: c.Within, When: c.When, MaxPrice: c.MaxPrice, Sort: c.Sort, Registries: c.Registry}
	return c.run(ctx, func(t *terminal.Terminal) error { return t.Find(ctx, enquiry) })
}
