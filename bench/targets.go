package main

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// A target is a figure to reach, and perhaps a further one to aim for.
type target struct {
	name       string
	reach, aim float64
	// atMost is set where less is better.
	atMost bool
	format func(float64) string
}

var (
	schcpListTarget       = &target{"SchCP availability against Calnode, 7 and 30 days", 50, 100, false, times}
	uspListTarget         = &target{"USP availability against Calnode, 7 and 30 days", 30, 60, false, times}
	sameBytesTarget       = &target{"Each of those against the same bytes from memory", 0.25, 0.5, false, percent}
	signedListTarget      = &target{"Signed SchCP availability against Calnode, 7 and 30 days", 50, 100, false, times}
	signedSameBytesTarget = &target{"That against the same bytes from memory, with no signature", 0.25, 0.5, false, percent}
	uspBookTarget         = &target{"USP bookings against Calnode", 15, 25, false, times}
	schcpBookTarget       = &target{"SchCP hold and confirm against Calnode", 8, 20, false, times}
	mcpTarget             = &target{"MCP against REST plus an empty tool", 1.25, 0, true, times}
	growthTarget          = &target{"Ten times the past bookings, or the hosts", 1.3, 0, true, times}
	startTarget           = &target{"One host, from start to the first answer", 0.1, 0, true, func(s float64) string { return took(time.Duration(s * 1e9)) }}
	meetingTarget         = &target{"A meeting of ten against one of two", 1.5, 0, true, times}

	targets = []*target{
		schcpListTarget, uspListTarget, sameBytesTarget, signedListTarget, signedSameBytesTarget,
		uspBookTarget, schcpBookTarget, mcpTarget,
		growthTarget, startTarget, meetingTarget,
	}
)

// against notes a figure for the table of targets, and writes it out. Zero
// stands for one that could not be measured.
func (b *bench) against(t *target, figure float64) string {
	if figure == 0 {
		return notMeasured
	}
	b.figures[t] = append(b.figures[t], figure)
	return t.format(figure)
}

// ratio is zero if the second figure was not measured.
func ratio[T float64 | time.Duration](figure, to T) float64 {
	if to == 0 {
		return 0
	}
	return float64(figure) / float64(to)
}

// verdict judges by the worst of the figures.
func (t *target) verdict(bound float64, figures []float64) string {
	switch {
	case bound == 0:
		return ""
	case len(figures) == 0:
		return t.format(bound)
	case t.atMost && slices.Max(figures) <= bound, !t.atMost && slices.Min(figures) >= bound:
		return t.format(bound) + ": met"
	}
	return t.format(bound) + ": **missed**"
}

func (b *bench) printTargets() {
	if len(b.figures) == 0 {
		return
	}
	b.out.head("Measure", "Measured", "Reach", "Then aim for")
	for _, t := range targets {
		written := mapped(b.figures[t], t.format)
		if written == nil {
			written = []string{notMeasured}
		}
		b.out.row(t.name, strings.Join(written, ", "), t.verdict(t.reach, b.figures[t]), t.verdict(t.aim, b.figures[t]))
	}
}

func percent(share float64) string { return fmt.Sprintf("%.0f%%", 100*share) }
