package store

import (
	"context"
	"crypto/rand"
	"fmt"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/document"
)

// Due says when one job of a scope is next to be run. It is a document, so that it is
// written in the transaction that needs the job, and goes wherever its scope goes.
type Due struct {
	Scope, Job string
	// At is zero for a job that is to run before all that only wait for their time.
	At time.Time
	// Set is when it was written.
	Set time.Time
	// Failures counts the runs in a row that failed.
	Failures int
	// Stamp is new with each write.
	Stamp string
}

// DueKind is the kind of those documents.
const DueKind = "due"

// The body is a JSON string whose first two fields have a fixed width, so that SQL can order and compare them.
const (
	dueFormat    = `"%018d %018d %d %s"`
	dueSetOffset = `21`
)

func dueMicros(t time.Time) int64 { return max(micros.of(t), 0) }

// PutDue replaces a job's due time in a scope.
func PutDue(ctx context.Context, in document.Scope, due Due) error {
	body := fmt.Appendf(nil, dueFormat, dueMicros(due.At), dueMicros(due.Set), due.Failures, rand.Text()[:8])
	return in.PutDocument(ctx, document.Raw{Kind: DueKind, Key: due.Job, Body: body})
}

// GetDue reads a job's due time in a scope.
func GetDue(ctx context.Context, in document.Scope, job string) (due Due, found bool, err error) {
	doc, found, err := in.Document(ctx, DueKind, job)
	if err != nil || !found {
		return Due{}, false, err
	}
	var at, set int64
	// One that cannot be read is due at once, and is then written afresh.
	_, _ = fmt.Sscanf(string(doc.Body), `"%d %d %d %s`, &at, &set, &due.Failures, &due.Stamp)
	due.Job, due.At, due.Set = job, micros.at(at), micros.at(set)
	return due, true, nil
}

const selectDue = `SELECT host, key FROM documents WHERE kind = 'due' AND body < $1 ORDER BY body LIMIT $2`

// DueJobs gives the scope and name of up to limit jobs that are due, the longest due first.
func (s *Store) DueJobs(ctx context.Context, now time.Time, limit int) ([]Due, error) {
	return s.listJobs(ctx, selectDue, args{fmt.Appendf(nil, `"%018d`, dueMicros(now)+1), int64(limit)})
}

// JobsSetAfter is DueJobs for those whose due time was written after a time.
func (s *Store) JobsSetAfter(ctx context.Context, t time.Time) ([]Due, error) {
	return s.listJobs(ctx, `SELECT host, key FROM documents WHERE kind = 'due' AND substr(body, `+dueSetOffset+`, 18) > $1 ORDER BY body`,
		args{fmt.Appendf(nil, "%018d", dueMicros(t))})
}

func (s *Store) listJobs(ctx context.Context, sql string, values args) (jobs []Due, err error) {
	err = s.db.query(ctx, sql, values, func(r row) error {
		var due Due
		err := r.Scan(&due.Scope, &due.Job)
		jobs = append(jobs, due)
		return err
	})
	return jobs, failedTo("list the jobs that are due", err)
}
