-- Results are append-only, with marks for those that count, and a round's kind is apart from its tier
-- depends: 0004_runtime 0005_attempts

-- migrate: apply
-- A trial or a game stays in the heat that played it, `played_in`. When a re-run takes effect, it sets two marks:
--   replaced_by, on the old row: the re-run's heat. The row no longer counts.
--   counts_in, on the new row: the original heat, where the row now counts.
-- Readers use `heat_id`, which follows from these. So a round lists the results that count in it,
-- and a finished re-run lists those that it replaced.
DROP VIEW described_rounds;
ALTER TABLE heat_results DROP CONSTRAINT heat_results_heat_id_handle_fkey, ADD FOREIGN KEY (heat_id) REFERENCES heats;
ALTER TABLE agent_output RENAME heat_id TO played_in;

ALTER TABLE trials RENAME heat_id TO played_in;
ALTER TABLE trials
    ADD counts_in integer REFERENCES heats,
    ADD replaced_by integer REFERENCES heats,
    ADD heat_id integer NOT NULL GENERATED ALWAYS AS (coalesce(replaced_by, counts_in, played_in)) STORED;
CREATE UNIQUE INDEX one_trial ON trials (heat_id, handle, (replaced_by IS NULL));

-- Release 0.1.0 moved replaced results into the re-run's heat. They stay there, and get the mark.
UPDATE trials SET replaced_by = twin_id FROM rerun_heats
WHERE replaced AND trials.heat_id = twin_id AND trials.handle = rerun_heats.handle;
ANALYZE trials;

-- Apart from the marks, only what is learnt when a trial's sandbox ends may be written later.
REVOKE UPDATE, DELETE ON trials, agent_output, forfeits FROM arena_scheduler;
GRANT UPDATE (counts_in, replaced_by, league_fault, cpu_seconds, peak_memory_bytes) ON trials TO arena_scheduler;
GRANT UPDATE (replaced_by) ON forfeits TO arena_scheduler;

-- A re-run may now be for a loss on time: 'too_slow' repeats the trial, and 'out_of_time' only the pairings
-- with `opponents`, which is otherwise null.
DROP VIEW rerun_heats;
ALTER TABLE reruns ALTER old_fault TYPE text, ADD opponents text[];
CREATE VIEW rerun_heats AS
SELECT reruns.*, twin.id AS twin_id, twin.environment_id AS environment
FROM reruns
JOIN heats AS original ON original.id = heat_id
JOIN heats AS twin ON (twin.round_id, twin.position) = (rerun_id, original.position);

-- A round's kind names a module of arena_scheduler.kinds, and its tier is only a set of environments.
DROP INDEX one_final, one_live_run, one_rerun_of_a_run, one_open_rerun, runs_by_student;
-- `tier` is null where the environments were chosen one by one. `student` is set for a student's own run.
ALTER TABLE rounds
    DROP CONSTRAINT rounds_kind_check,
    DROP CONSTRAINT rounds_check,
    DROP CONSTRAINT the_final_only_halts,
    ALTER tier DROP NOT NULL,
    ADD student text CHECK (student = started_by);
UPDATE rounds SET
    kind = CASE WHEN dry_run THEN 'dry-run' WHEN tier IN ('final', 'gauntlet') THEN tier ELSE kind END,
    tier = CASE WHEN tier NOT IN ('gauntlet', 'rerun', 'match') THEN tier END,
    student = CASE WHEN kind = 'scored' THEN started_by END;
ALTER TABLE rounds
    DROP dry_run,
    ADD CONSTRAINT what_can_be_published CHECK (published_at IS NULL OR (kind IN ('league', 'final') AND status = 'finished')),
    ADD CONSTRAINT only_a_dry_run_is_hidden CHECK (tier <> 'hidden' OR kind = 'dry-run'),
    ADD CONSTRAINT the_final_only_halts CHECK (kind <> 'final' OR status NOT IN ('failed', 'cancelled'));
CREATE UNIQUE INDEX one_final ON rounds (kind) WHERE kind = 'final';
CREATE UNIQUE INDEX one_live_run ON rounds (student) WHERE student IS NOT NULL AND live;
CREATE UNIQUE INDEX one_rerun_of_a_run ON rounds (rerun_of) WHERE student IS NOT NULL;
CREATE UNIQUE INDEX one_open_rerun ON rounds (rerun_of) WHERE student IS NULL AND finished_at IS NULL;
CREATE INDEX runs_by_student ON rounds (student, created_at) WHERE student IS NOT NULL;

-- One row once the final has started, and none before.
CREATE VIEW final_round AS SELECT * FROM rounds WHERE kind = 'final';

-- The entrants who count as never having entered. A handle that vanished from standings which were already
-- public would announce its disqualification, so those stay as they were unless staff ask.
-- A match is public from its start.
CREATE VIEW struck_out AS
SELECT round_id, handle
FROM entrants JOIN rounds ON id = round_id JOIN disqualified USING (handle)
WHERE publicly OR kind = 'final'
    OR at < coalesce((SELECT created_at FROM matches WHERE matches.round_id = id), published_at, 'infinity')
UNION
SELECT final_round.id, handle
FROM final_round, (SELECT DISTINCT ON (handle) handle, change FROM entry_changes_made ORDER BY handle, id DESC) AS latest
WHERE change = 'withdrawn';

CREATE VIEW described_rounds AS
SELECT rounds.*, progress.*, run.*
FROM rounds
CROSS JOIN LATERAL (
    SELECT count(*) AS heats,
           count(*) FILTER (WHERE heats.status = 'done') AS heats_done,
           count(*) * (SELECT count(*) FROM entrants WHERE round_id = rounds.id) AS trials,
           CAST(sum((SELECT count(*) FROM trials WHERE heat_id = heats.id)) AS bigint) AS trials_done
    FROM heats WHERE round_id = rounds.id
) AS progress
LEFT JOIN LATERAL (
    SELECT submission_id,
           CASE WHEN rounds.status = 'queued' THEN (
               SELECT count(*) FROM rounds AS other WHERE other.student IS NOT NULL AND other.live AND other.id <= rounds.id
           ) END AS queue_place,
           (
               SELECT max(other.id) FROM rounds AS other
               WHERE other.student = rounds.student AND other.tier = rounds.tier AND other.status = 'finished' AND other.id < rounds.id
           ) AS previous_id,
           (SELECT id FROM rounds AS other WHERE other.student IS NOT NULL AND other.rerun_of = rounds.id) AS rerun_id
    FROM entrants WHERE round_id = rounds.id AND rounds.student IS NOT NULL
) AS run ON true;

-- migrate: rollback
