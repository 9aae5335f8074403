-- +goose Up

-- Each row is a lock that a running process holds. A backup leaves them out.
CREATE TABLE leases (
    name TEXT PRIMARY KEY,
    node TEXT NOT NULL,
    beat INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

-- The body of such a document begins with the time at which its work is due.
CREATE INDEX documents_due ON documents (body, host, key) WHERE kind = 'due';
