-- Times are integers, and 0 stands for none: seconds in records and next_due,
-- nanoseconds in last_write, microseconds elsewhere. Flags are 0 or 1.

-- +goose Up

-- Its one row is the lock for changes that belong to no host.
CREATE TABLE site (id INTEGER PRIMARY KEY);
INSERT INTO site VALUES (1);

-- Every write changes this row, so what is large lives in setups.
CREATE TABLE hosts (
    host        TEXT PRIMARY KEY,
    is_local    INTEGER NOT NULL,
    stamp       INTEGER NOT NULL,
    setup_stamp INTEGER NOT NULL,
    last_write  INTEGER NOT NULL,
    next_due    INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
CREATE INDEX hosts_due ON hosts (next_due) WHERE next_due <> 0;

CREATE TABLE setups (
    host       TEXT PRIMARY KEY,
    suspended  INTEGER NOT NULL,
    keys       BLOB,
    definition BLOB
) STRICT;

CREATE TABLE records (
    host        TEXT NOT NULL,
    id          TEXT NOT NULL,
    kind        TEXT NOT NULL,
    guest       TEXT NOT NULL,
    status      TEXT NOT NULL,
    starts      INTEGER NOT NULL,
    ends        INTEGER NOT NULL,
    due         INTEGER NOT NULL,
    waiting     INTEGER NOT NULL,
    claim_until INTEGER NOT NULL,
    claim       BLOB,
    search      TEXT NOT NULL,
    body        BLOB NOT NULL,
    PRIMARY KEY (host, id)
) STRICT;
-- Each index that a write enters at a random place costs the commit a page. So
-- holds, which are listed only while they wait, stay out of two, and claims are
-- sorted no finer than by 24 days. A search reads records_start alone.
CREATE INDEX records_start   ON records (host, kind, starts, id, search) WHERE kind <> 'hold';
CREATE INDEX records_long    ON records (host, kind, ends) WHERE ends - starts > 86400;
CREATE INDEX records_guest   ON records (host, guest, kind, starts, id) WHERE guest <> '' AND kind <> 'hold';
CREATE INDEX records_waiting ON records (host, kind, waiting, starts, id) WHERE waiting = 1;
CREATE INDEX records_due     ON records (host, due, id) WHERE due <> 0;
-- It repeats the short claims, so that loading a calendar reads few pages and not one for each record.
CREATE INDEX records_claim   ON records (host, claim_until >> 21, id, claim_until, CASE WHEN length(claim) < 600 THEN claim END)
    WHERE claim IS NOT NULL;

CREATE TABLE answers (
    host    TEXT NOT NULL,
    key     BLOB NOT NULL,
    subject TEXT NOT NULL,
    expires INTEGER NOT NULL,
    digest  BLOB,
    body    BLOB,
    PRIMARY KEY (host, key)
) STRICT;
CREATE INDEX answers_subject ON answers (host, subject) WHERE subject <> '';
CREATE INDEX answers_expiry  ON answers (expires) WHERE expires <> 0;

-- Nonces live for minutes, so sweeping the whole table costs less than an index.
CREATE TABLE nonces (
    host    TEXT NOT NULL,
    nonce   BLOB NOT NULL,
    expires INTEGER NOT NULL,
    PRIMARY KEY (host, nonce)
) STRICT, WITHOUT ROWID;

CREATE TABLE documents (
    host    TEXT NOT NULL,
    kind    TEXT NOT NULL,
    key     TEXT NOT NULL,
    expires INTEGER NOT NULL,
    body    BLOB,
    PRIMARY KEY (host, kind, key)
) STRICT;
CREATE INDEX documents_expiry ON documents (expires) WHERE expires <> 0;

-- A message that was given up on has no due time.
CREATE TABLE outbox (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    host       TEXT NOT NULL,
    channel    TEXT NOT NULL,
    target     TEXT NOT NULL,
    subject    TEXT NOT NULL,
    queued     INTEGER NOT NULL,
    due        INTEGER NOT NULL,
    attempts   INTEGER NOT NULL,
    last_error TEXT NOT NULL,
    body       BLOB
) STRICT;
CREATE INDEX outbox_subject  ON outbox (host, subject, channel, target, id);
CREATE INDEX outbox_receiver ON outbox (host, channel, target, due) WHERE due <> 0;
CREATE INDEX outbox_due      ON outbox (due) WHERE due <> 0;
CREATE INDEX outbox_failures ON outbox (host, id) WHERE last_error <> '';
CREATE INDEX outbox_age      ON outbox (queued);
