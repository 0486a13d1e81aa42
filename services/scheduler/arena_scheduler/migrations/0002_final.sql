-- Aliases in the final, changes to its entries, and disqualifications that stay private
-- depends: 0001_scheduler

-- migrate: apply
-- No handle has a space, so an alias is never taken for one.
CREATE FUNCTION new_alias() RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    drawn text;
BEGIN
    LOOP
        drawn := 'Entrant ' || upper(left(CAST(gen_random_uuid() AS text), 6));
        EXIT WHEN NOT EXISTS (SELECT FROM scheduler.aliases WHERE alias = drawn);
    END LOOP;
    RETURN drawn;
END
$$;

-- What the public calls each entrant of the final.
CREATE TABLE aliases (
    handle text PRIMARY KEY,
    alias text NOT NULL UNIQUE DEFAULT new_alias(),
    shows_handle boolean NOT NULL DEFAULT false
);
INSERT INTO aliases (handle) SELECT handle FROM entrants JOIN rounds ON id = round_id WHERE tier = 'final';

-- A final that was played before it had aliases gives handles away: by the order of its games and, if it was
-- published, in its record. `overridden` is what staff chose not to wait for at the start.
ALTER TABLE final
    ADD games_in_handle_order boolean NOT NULL DEFAULT false,
    ADD record_has_handles boolean NOT NULL DEFAULT false,
    ADD overridden json NOT NULL DEFAULT '[]';
UPDATE final SET games_in_handle_order = EXISTS (SELECT FROM aliases), record_has_handles = games_hash IS NOT NULL;

-- A new entry is played as a re-run of every heat, which has no old fault. A withdrawal plays nothing.
ALTER TABLE reruns ALTER old_fault DROP NOT NULL;
CREATE TABLE entry_changes (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    handle text NOT NULL REFERENCES aliases,
    change text NOT NULL CHECK (change IN ('admitted', 'replaced', 'withdrawn')),
    rerun_id integer UNIQUE REFERENCES rounds CHECK ((rerun_id IS NULL) = (change = 'withdrawn')),
    submission_id integer CHECK ((submission_id IS NULL) = (change = 'withdrawn')),
    old_submission_id integer,
    -- The upload that the rules gave at the time, which staff may have chosen against.
    due_submission_id integer,
    actor text NOT NULL,
    reason text NOT NULL,
    at timestamptz NOT NULL DEFAULT now()
);
REVOKE UPDATE, DELETE ON entry_changes FROM arena_scheduler;

CREATE VIEW entry_changes_made AS
SELECT * FROM entry_changes WHERE rerun_id IS NULL OR rerun_id IN (SELECT id FROM rounds WHERE status = 'finished');

-- `handle` faulted when it was trained again to meet a new entry. It loses those two games, and no others.
CREATE TABLE forfeits (
    heat_id integer NOT NULL REFERENCES heats,
    handle text NOT NULL,
    opponent text NOT NULL,
    fault fault NOT NULL,
    -- The heat of the re-run that played this pairing again. A forfeit counts while this is null.
    replaced_by integer REFERENCES heats
);
CREATE UNIQUE INDEX one_forfeit_counts ON forfeits (heat_id, handle, opponent) WHERE replaced_by IS NULL;

ALTER TABLE disqualified
    ADD at timestamptz NOT NULL DEFAULT clock_timestamp(),
    ADD publicly boolean NOT NULL DEFAULT true;
ALTER TABLE disqualified ALTER publicly DROP DEFAULT;

-- A final that was published before matches needed a look needs none afterwards.
CREATE TABLE finals_without_looks (
    round_id integer PRIMARY KEY REFERENCES rounds
);
INSERT INTO finals_without_looks SELECT id FROM rounds WHERE tier = 'final' AND published_at IS NOT NULL;

-- migrate: rollback
