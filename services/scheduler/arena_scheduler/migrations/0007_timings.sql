-- How the machine behaved during play, and what was lost on time
-- depends: 0002_final

-- migrate: apply
-- One for each training, and for each league game in which `handle` lost a turn or the game on time.
CREATE TABLE timings (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    heat_id integer NOT NULL REFERENCES heats,
    handle text NOT NULL,
    opponent text,
    loss text CHECK (loss IN ('call_timeout', 'clock_exhausted', 'too_slow', 'out_of_time')),
    -- What others took, which was on no clock.
    excused_seconds double precision NOT NULL,
    -- Of its core, against the machine's usual speed.
    slowdown double precision NOT NULL,
    disturbed boolean NOT NULL,
    -- Its result was dropped, and it was played again.
    replayed boolean NOT NULL
);
CREATE INDEX timings_by_entrant ON timings (heat_id, handle);

-- Those that stand in the results. `opponent` is null for a fault, and for turns lost in the trial.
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

-- A re-run may now be for a loss on time: 'too_slow' repeats the trial, and 'out_of_time' only those pairings.
DROP VIEW rerun_heats;
ALTER TABLE reruns ALTER old_fault TYPE text;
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
