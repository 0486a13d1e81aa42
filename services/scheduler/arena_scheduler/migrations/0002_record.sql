-- The final's record
-- depends: 0001_scheduler

-- migrate: apply
-- One gzip file, cut into pieces. It is written once, when its hash is published.
CREATE TABLE record_pieces (
    number integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    data bytea NOT NULL
);
ALTER TABLE record_pieces ALTER data SET STORAGE EXTERNAL;
REVOKE UPDATE, DELETE ON record_pieces FROM arena_scheduler;

-- migrate: rollback
