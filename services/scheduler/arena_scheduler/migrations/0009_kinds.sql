-- A round's kind names a module of arena_scheduler.kinds, and its tier is only a set of environments
-- depends: 0004_looks 0005_runtime 0008_results

-- migrate: apply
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
