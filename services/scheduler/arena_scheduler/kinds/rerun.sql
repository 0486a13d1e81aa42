-- name: who_plays(heat_id)^
SELECT handle, opponents FROM rerun_heats WHERE twin_id = :heat_id;

-- name: lock_original(rerun_id)^
SELECT * FROM rounds WHERE id = (SELECT rerun_of FROM rounds WHERE id = :rerun_id) FOR NO KEY UPDATE;

-- name: keep_standings(round_id, rerun_id)!
UPDATE standings SET round_id = :rerun_id WHERE round_id = :round_id;

-- name: enter_new_entry(round_id, rerun_id)$
INSERT INTO entrants (round_id, handle, submission_id)
SELECT :round_id, handle, submission_id FROM entry_changes WHERE rerun_id = :rerun_id
ON CONFLICT (round_id, handle) DO UPDATE SET submission_id = excluded.submission_id
RETURNING true;

-- name: played_heats(rerun_id)
-- `new_trial` is false where the entrant kept its finished trial, and was trained only for its games.
-- `unmet` are the opponents whose new fault left games unplayed that would have counted.
SELECT rerun_heats.heat_id, twin_id, own.handle, opponents, old_fault, coalesce(own.fault, own.league_fault) AS new_fault,
       old_fault IS NULL OR old_fault = 'too_slow' OR earlier.fault IS NOT NULL AS new_trial,
       ARRAY(
           SELECT opponent.handle FROM trials AS opponent
           WHERE opponent.heat_id = rerun_heats.heat_id AND opponent.handle <> own.handle
             AND (opponents IS NULL OR opponent.handle = ANY(opponents))
             AND coalesce(own.fault, own.league_fault, opponent.fault, opponent.league_fault) IS NULL
             AND opponent.handle <> ALL(ARRAY(
                 SELECT white FROM games WHERE games.heat_id = twin_id AND checkpoint IS NULL AND black = own.handle
             ))
       ) AS unmet
FROM rerun_heats
JOIN trials AS own ON (own.heat_id, own.handle) = (twin_id, rerun_heats.handle)
LEFT JOIN trials AS earlier ON (earlier.heat_id, earlier.handle) = (rerun_heats.heat_id, rerun_heats.handle)
WHERE rerun_id = :rerun_id;

-- name: retire_old_results(handle, old, new, opponents, new_trial)!
-- `old` is the original heat, and `new` the re-run's. Null `opponents` means all of them.
WITH trial AS (
    UPDATE trials SET replaced_by = :new WHERE heat_id = :old AND handle = :handle
), forfeited AS (
    UPDATE forfeits SET replaced_by = :new
    WHERE heat_id = :old AND replaced_by IS NULL AND :handle IN (handle, opponent)
      AND coalesce(ARRAY[handle, opponent] && :opponents, true)
)
UPDATE pairings SET replaced_by = :new
WHERE heat_id = :old AND (SELECT id FROM players WHERE handle = :handle) IN (first_player, second_player)
  AND CASE WHEN checkpoint IS NOT NULL THEN :new_trial
           ELSE :opponents IS NULL OR ARRAY[first_player, second_player] && ARRAY(SELECT id FROM players WHERE handle = ANY(:opponents)) END;

-- name: count_new_results(handle, old, new, unmet, fault)!
WITH trial AS (
    UPDATE trials SET counts_in = :old WHERE played_in = :new AND handle = :handle
), played AS (
    UPDATE pairings SET counts_in = :old
    WHERE heat_id = :new AND replaced_by IS NULL AND (SELECT id FROM players WHERE handle = :handle) IN (first_player, second_player)
), forfeited AS (
    INSERT INTO forfeits (heat_id, handle, opponent, fault)
    SELECT :old, handle, :handle, league_fault FROM trials WHERE played_in = :new AND handle = ANY(:unmet)
), timed AS (
    INSERT INTO timings (heat_id, handle, opponent, loss, excused_seconds, slowdown, disturbed, replayed)
    SELECT :old, handle, opponent, loss, excused_seconds, slowdown, disturbed, replayed FROM timings WHERE heat_id = :new ORDER BY id
)
UPDATE reruns SET replaced = true, new_fault = CAST(:fault AS text)
WHERE heat_id = :old AND rerun_id = (SELECT round_id FROM heats WHERE id = :new);
