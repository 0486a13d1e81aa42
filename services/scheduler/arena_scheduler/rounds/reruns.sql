-- name: open_rerun(round_id)$
SELECT id FROM rounds WHERE kind = 'rerun' AND rerun_of = :round_id AND finished_at IS NULL;

-- name: rerunnable_heats(round_id, handle)
SELECT environment_id, position FROM heats JOIN rerunnable ON heat_id = heats.id
WHERE round_id = :round_id AND handle = :handle;

-- name: add_reruns(round_id, rerun_id, handle, actor, reason)!
INSERT INTO reruns (rerun_id, round_id, handle, heat_id, old_fault, actor, reason)
SELECT :rerun_id, round_id, handle, heat_id, cause, :actor, :reason
FROM heats JOIN rerunnable ON heat_id = heats.id
WHERE round_id = :round_id AND handle = :handle;

-- name: add_reruns_of_all_heats(round_id, rerun_id, handle, actor, reason)!
INSERT INTO reruns (rerun_id, round_id, handle, heat_id, actor, reason)
SELECT :rerun_id, round_id, :handle, id, :actor, :reason FROM heats WHERE round_id = :round_id;

-- name: copy_opponents(rerun_id)!
-- With its trial stored, an opponent is trained only for its games, and not at all if it had faulted.
INSERT INTO trials (heat_id, handle, curve, fault, league_fault, moves, illegal, play_seconds, clock_seconds)
SELECT twin_id, trials.handle, curve, fault, league_fault, moves, illegal, play_seconds, clock_seconds
FROM rerun_heats JOIN trials ON trials.heat_id = rerun_heats.heat_id AND trials.handle <> rerun_heats.handle
WHERE rerun_id = :rerun_id;

-- name: copy_finished_trials(rerun_id)!
-- SAE comes from the first training, so an entrant whose fault came after its trial is also trained only for its games.
INSERT INTO trials (heat_id, handle, curve, moves, illegal, play_seconds, clock_seconds)
SELECT twin_id, handle, curve, moves, illegal, play_seconds, clock_seconds
FROM rerun_heats JOIN trials USING (heat_id, handle)
WHERE rerun_id = :rerun_id AND fault IS NULL AND old_fault <> 'too_slow';

-- name: copy_sound_pairings(rerun_id)!
-- Where only games were lost on time, the entrant's other pairings count as played.
INSERT INTO games (heat_id, black, white, number, actions, black_discs, white_discs, winner, ending,
                   black_illegal, white_illegal, black_seconds, white_seconds)
SELECT twin_id, black, white, number, actions, black_discs, white_discs, winner, ending,
       black_illegal, white_illegal, black_seconds, white_seconds
FROM rerun_heats JOIN games USING (heat_id)
WHERE rerun_id = :rerun_id AND old_fault = 'out_of_time' AND checkpoint IS NULL AND handle IN (black, white)
  AND NOT ARRAY[black, white] && ARRAY(
      SELECT opponent FROM time_losses WHERE (time_losses.heat_id, time_losses.handle) = (rerun_heats.heat_id, rerun_heats.handle)
  )
ORDER BY games.id;

-- name: copy_timings(old, new)!
INSERT INTO timings (heat_id, handle, opponent, loss, excused_seconds, slowdown, disturbed, replayed)
SELECT :old, handle, opponent, loss, excused_seconds, slowdown, disturbed, replayed FROM timings WHERE heat_id = :new ORDER BY id;

-- name: played_heats(rerun_id)
-- `unmet` are the opponents whose new fault left games unplayed that would have counted.
SELECT rerun_heats.heat_id, twin_id, own.handle, old_fault, coalesce(own.fault, own.league_fault) AS new_fault, ARRAY(
    SELECT opponent.handle FROM trials AS opponent
    WHERE opponent.heat_id = rerun_heats.heat_id AND opponent.handle <> own.handle
      AND coalesce(own.fault, own.league_fault, opponent.fault, opponent.league_fault) IS NULL
      AND NOT EXISTS (
          SELECT FROM games
          WHERE games.heat_id = twin_id AND checkpoint IS NULL AND (black, white) = (own.handle, opponent.handle)
      )
) AS unmet
FROM rerun_heats JOIN trials AS own ON (own.heat_id, own.handle) = (twin_id, rerun_heats.handle)
WHERE rerun_id = :rerun_id;

-- name: enter_new_entry(round_id, rerun_id)$
INSERT INTO entrants (round_id, handle, submission_id)
SELECT :round_id, handle, submission_id FROM entry_changes WHERE rerun_id = :rerun_id
ON CONFLICT (round_id, handle) DO UPDATE SET submission_id = excluded.submission_id
RETURNING true;

-- name: make_room_for_entry(handle, old, new)!
-- An admitted entrant has no old trial to exchange, so it gets a copy of its new one.
WITH forgotten AS (DELETE FROM forfeits WHERE heat_id = :old AND :handle IN (handle, opponent))
INSERT INTO trials
SELECT (json_populate_record(trials, json_build_object('heat_id', CAST(:old AS integer)))).*
FROM trials WHERE heat_id = :new AND handle = :handle
ON CONFLICT DO NOTHING;

-- name: add_forfeits(handle, old, new, opponents)!
INSERT INTO forfeits (heat_id, handle, opponent, fault)
SELECT :old, handle, :handle, league_fault FROM trials WHERE heat_id = :new AND handle = ANY(:opponents);

-- name: keep_standings(round_id, rerun_id)!
UPDATE standings SET round_id = :rerun_id WHERE round_id = :round_id;

-- name: exchange(handle, old, new, whole)!
-- Games are deleted and inserted, since their unique indexes are checked row by row. The sort makes every
-- deletion come before the first insertion. A trial that had finished keeps its evaluation games, unless `whole`.
WITH swap (here, there) AS (
    VALUES (CAST(:old AS integer), CAST(:new AS integer)), (:new, :old)
), swapped_trials AS (
    UPDATE trials
    SET (curve, fault, league_fault, moves, illegal, play_seconds, clock_seconds, cpu_seconds, peak_memory_bytes) = (
        SELECT curve, fault, league_fault, moves, illegal, play_seconds, clock_seconds, cpu_seconds, peak_memory_bytes
        FROM trials AS other WHERE other.heat_id = there AND other.handle = :handle
    )
    FROM swap WHERE heat_id = here AND handle = :handle
), swapped_output AS (
    UPDATE agent_output SET heat_id = there FROM swap WHERE heat_id = here AND handle = :handle
), taken AS (
    DELETE FROM games USING swap
    WHERE heat_id = here AND :handle IN (black, white)
      AND (:whole OR checkpoint IS NULL OR (SELECT fault FROM trials WHERE heat_id = :old AND handle = :handle) IS NOT NULL)
    RETURNING games.*, there
)
INSERT INTO games (id, heat_id, black, white, checkpoint, number, actions, black_discs, white_discs, winner, ending,
                   black_illegal, white_illegal, black_seconds, white_seconds)
OVERRIDING SYSTEM VALUE
SELECT id, there, black, white, checkpoint, number, actions, black_discs, white_discs, winner, ending,
       black_illegal, white_illegal, black_seconds, white_seconds
FROM taken ORDER BY id;

-- name: mark_replaced(rerun_id, heat_id, new_fault)!
UPDATE reruns SET replaced = true, new_fault = CAST(:new_fault AS text) WHERE rerun_id = :rerun_id AND heat_id = :heat_id;
