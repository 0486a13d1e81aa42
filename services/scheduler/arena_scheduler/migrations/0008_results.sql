-- Results are append-only: a re-run adds rows, and marks say which of them count
-- depends: 0007_timings

-- migrate: apply
-- A trial or a game stays in the heat that played it, `played_in`. When a re-run takes effect, it sets two marks:
--   replaced_by, on the old row: the re-run's heat. The row no longer counts.
--   counts_in, on the new row: the original heat, where the row now counts.
-- Readers use `heat_id`, which follows from these. So a round lists the results that count in it,
-- and a finished re-run lists those that it replaced.
DROP VIEW described_rounds; -- 0009_kinds makes it again
ALTER TABLE heat_results DROP CONSTRAINT heat_results_heat_id_handle_fkey, ADD FOREIGN KEY (heat_id) REFERENCES heats;
ALTER TABLE agent_output RENAME heat_id TO played_in;

ALTER TABLE trials RENAME heat_id TO played_in;
ALTER TABLE trials
    ADD counts_in integer REFERENCES heats,
    ADD replaced_by integer REFERENCES heats,
    ADD heat_id integer NOT NULL GENERATED ALWAYS AS (coalesce(replaced_by, counts_in, played_in)) STORED;
CREATE UNIQUE INDEX one_trial ON trials (heat_id, handle, (replaced_by IS NULL));

DROP INDEX one_league_game, one_evaluation_game, games_by_heat;
ALTER TABLE games RENAME heat_id TO played_in;
ALTER TABLE games
    ADD counts_in integer REFERENCES heats,
    ADD replaced_by integer REFERENCES heats,
    ADD heat_id integer NOT NULL GENERATED ALWAYS AS (coalesce(replaced_by, counts_in, played_in)) STORED;
CREATE UNIQUE INDEX one_league_game ON games (heat_id, black, white, (replaced_by IS NULL)) WHERE checkpoint IS NULL;
CREATE UNIQUE INDEX one_evaluation_game
    ON games (heat_id, coalesce(black, white), checkpoint, number, (replaced_by IS NULL)) WHERE checkpoint IS NOT NULL;
CREATE INDEX games_by_heat ON games (heat_id, id);

-- Release 0.1.0 moved replaced results into the re-run's heat. They stay there, and get the mark.
UPDATE trials SET replaced_by = twin_id FROM rerun_heats
WHERE replaced AND trials.heat_id = twin_id AND trials.handle = rerun_heats.handle;
UPDATE games SET replaced_by = twin_id FROM rerun_heats
WHERE replaced AND games.heat_id = twin_id AND handle IN (black, white);
ANALYZE trials, games;

-- Apart from the marks, only what is learnt when a trial's sandbox ends may be written later.
REVOKE UPDATE, DELETE ON trials, games, agent_output, forfeits FROM arena_scheduler;
GRANT UPDATE (counts_in, replaced_by, league_fault, cpu_seconds, peak_memory_bytes) ON trials TO arena_scheduler;
GRANT UPDATE (counts_in, replaced_by) ON games TO arena_scheduler;
GRANT UPDATE (replaced_by) ON forfeits TO arena_scheduler;

-- The losses on time that stand in the results. `opponent` is null for a fault, and for turns lost in the trial.
CREATE VIEW time_losses AS
SELECT heat_id, handle, NULL AS opponent, CAST(coalesce(fault, league_fault) AS text) AS kind
FROM trials WHERE coalesce(fault, league_fault) IN ('call_timeout', 'clock_exhausted')
UNION ALL
SELECT heat_id, handle, NULL AS opponent, 'too_slow' AS kind
FROM trials WHERE fault IS NULL AND CAST(illegal ->> 'too_slow' AS integer) > 0
UNION ALL
SELECT heat_id, CASE WHEN black_seconds > white_seconds THEN black ELSE white END AS handle,
       CASE WHEN black_seconds > white_seconds THEN white ELSE black END AS opponent, ending
FROM games WHERE checkpoint IS NULL AND ending = 'out_of_time'
UNION ALL
SELECT DISTINCT heat_id, handle, opponent, loss FROM timings JOIN games USING (heat_id)
WHERE loss = 'too_slow' AND NOT replayed AND checkpoint IS NULL
  AND (black = handle AND white = opponent AND black_illegal > 0 OR white = handle AND black = opponent AND white_illegal > 0);

-- A re-run may now be for a loss on time: 'too_slow' repeats the trial, and 'out_of_time' only the pairings
-- with `opponents`, which is otherwise null.
DROP VIEW rerun_heats;
ALTER TABLE reruns ALTER old_fault TYPE text, ADD opponents text[];
CREATE VIEW rerun_heats AS
SELECT reruns.*, twin.id AS twin_id, twin.environment_id AS environment
FROM reruns
JOIN heats AS original ON original.id = heat_id
JOIN heats AS twin ON (twin.round_id, twin.position) = (rerun_id, original.position);

-- What staff can have an entrant play again.
CREATE VIEW rerunnable AS
SELECT * FROM (
    SELECT heat_id, handle, coalesce(CAST(fault AS text), league_fault, (
        SELECT CASE WHEN bool_or(opponent IS NULL) THEN 'too_slow' WHEN count(*) > 0 THEN 'out_of_time' END
        FROM time_losses WHERE (time_losses.heat_id, time_losses.handle) = (trials.heat_id, trials.handle)
    )) AS cause
    FROM trials
) AS causes WHERE cause IS NOT NULL;

-- migrate: rollback
