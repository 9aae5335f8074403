package notify

import (
	"errors"
	"slices"
	"time"
)

const (
	// The first wait is longer than any send, so it is also the claim of the node that is sending.
	firstWait = time.Minute
	// mostTries, with each wait twice the last, span about four hours.
	mostTries   = 9
	longestWait = firstWait << (mostTries - 1)
)

// retry is how far the sending of a message has come.
type retry struct {
	Tries     int       `json:"tries,omitzero"`
	NotBefore time.Time `json:"not_before,omitzero"`
}

// due allows for a time that was set under a clock that was ahead.
func (r retry) due(now time.Time) bool {
	return !now.Before(r.NotBefore) || r.NotBefore.Sub(now) > longestWait
}

func (r *retry) begin(now time.Time) {
	r.NotBefore = now.Add(firstWait << min(r.Tries, mostTries-1))
	r.Tries++
}

// over reports whether a try that ended so was the last.
func (r retry) over(err error) bool {
	return err == nil || errors.Is(err, errRefused) || r.Tries >= mostTries
}

// A tally has the times of what is allowed only so often.
type tally []time.Time

// take counts one more, unless there have been that many within the period. Then it says when there is room again.
func (t *tally) take(most int, period time.Duration, now time.Time) (ok bool, again time.Time) {
	*t = slices.DeleteFunc(*t, func(at time.Time) bool { return now.Sub(at).Abs() >= period })
	if len(*t) >= most {
		return false, (*t)[0].Add(period)
	}
	*t = append(*t, now)
	return true, now
}

// A queue is the notices of one phone or mailbox.
type queue struct {
	// Owed are the keys of things in the inbox.
	Owed  []string `json:"owed,omitempty"`
	Sent  tally    `json:"sent,omitempty"`
	retry `json:",inline"`
}

// claim takes what is owed, if it is due. What passes the hourly limit waits, and then goes in one notice.
func (q *queue) claim(things []thing, perHour int, now time.Time) (n notice, claimed bool) {
	if len(q.Owed) == 0 {
		q.retry = retry{}
		return n, false
	}
	if !q.due(now) {
		return n, false
	}
	if ok, again := q.Sent.take(perHour, time.Hour, now); !ok {
		q.NotBefore = again
		return n, false
	}
	q.begin(now)
	return noticeOf(slices.DeleteFunc(slices.Clone(things), func(t thing) bool { return !slices.Contains(q.Owed, t.key) })), true
}

func (q *queue) settle(n notice, err error, now time.Time) {
	if q.over(err) {
		q.Owed = slices.DeleteFunc(q.Owed, func(key string) bool { return slices.Contains(n.keys, key) })
		q.retry = retry{NotBefore: now}
	}
}
