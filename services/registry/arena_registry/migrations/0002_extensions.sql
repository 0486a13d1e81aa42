-- Later upload deadlines for single students
-- depends: 0001_registry

-- migrate: apply
CREATE TABLE extensions (
    handle text PRIMARY KEY REFERENCES accounts,
    last_second timestamptz NOT NULL,
    -- The same second, in the zone that staff named.
    local text NOT NULL
);

-- migrate: rollback
