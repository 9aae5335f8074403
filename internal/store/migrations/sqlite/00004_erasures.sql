-- What Scrub needs to know of this file. PostgreSQL has no counterpart, and a backup leaves it out.

-- +goose Up

-- erasures counts the deleted rows that may have held something private, and
-- vacuumed is what it was when the last VACUUM that succeeded began.
ALTER TABLE site ADD COLUMN erasures INTEGER NOT NULL DEFAULT 0;
ALTER TABLE site ADD COLUMN vacuumed INTEGER NOT NULL DEFAULT 0;
-- No VACUUM begins before this time, in seconds.
ALTER TABLE site ADD COLUMN next_vacuum INTEGER NOT NULL DEFAULT 0;

-- +goose StatementBegin
CREATE TRIGGER record_erased AFTER DELETE ON records BEGIN
    UPDATE site SET erasures = erasures + 1;
END;
-- +goose StatementEnd

-- +goose StatementBegin
CREATE TRIGGER document_erased AFTER DELETE ON documents BEGIN
    UPDATE site SET erasures = erasures + 1;
END;
-- +goose StatementEnd

-- Once the last host has gone, there may never be a server to do a later VACUUM.
-- +goose StatementBegin
CREATE TRIGGER host_erased AFTER DELETE ON hosts BEGIN
    UPDATE site SET erasures = erasures + 1;
    UPDATE site SET next_vacuum = 0 WHERE NOT EXISTS (SELECT 1 FROM hosts);
END;
-- +goose StatementEnd
