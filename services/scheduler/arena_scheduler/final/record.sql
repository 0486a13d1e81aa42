-- name: header(round_id)^
SELECT commitment, limits,
       ARRAY(SELECT alias FROM entrants JOIN aliases USING (handle) WHERE round_id = :round_id ORDER BY alias COLLATE "C") AS entrants,
       (SELECT 2 * count(*) FROM pairings JOIN heats ON heats.id = heat_id WHERE round_id = :round_id) AS games
FROM final, rounds WHERE rounds.id = :round_id;

-- name: entry_changes()
SELECT alias AS handle, change FROM entry_changes_made JOIN aliases USING (handle) ORDER BY id;

-- name: heats(round_id)
SELECT id, position, environment_id FROM heats WHERE round_id = :round_id ORDER BY position;

-- name: reruns(heat_id)
-- Leaves out the reason, which is for staff only and may quote an agent's output.
SELECT alias AS handle, old_fault, replaced, new_fault FROM reruns JOIN aliases USING (handle)
WHERE heat_id = :heat_id AND old_fault IS NOT NULL ORDER BY rerun_id;

-- name: trials(heat_id)
SELECT alias AS handle, curve, fault, league_fault, illegal FROM trials JOIN aliases USING (handle)
WHERE heat_id = :heat_id ORDER BY alias COLLATE "C";

-- name: forfeits(heat_id)
SELECT loser.alias AS handle, winner.alias AS opponent, fault
FROM forfeits JOIN aliases AS loser USING (handle) JOIN aliases AS winner ON winner.handle = opponent
WHERE heat_id = :heat_id AND replaced_by IS NULL ORDER BY loser.alias COLLATE "C", winner.alias COLLATE "C";

-- name: games(heat_id)
-- Evaluation games by entrant, and then league games. A league game's number follows from the aliases alone.
SELECT blacks.alias AS black, whites.alias AS white, checkpoint,
       coalesce(CAST(blacks.alias COLLATE "C" > whites.alias AS integer), number) AS number,
       actions, black_discs, white_discs, winner, ending, black_illegal, white_illegal,
       CAST(CAST(black_seconds AS double precision) * 1e6 AS bigint) AS black_microseconds,
       CAST(CAST(white_seconds AS double precision) * 1e6 AS bigint) AS white_microseconds
FROM games LEFT JOIN aliases AS blacks ON blacks.handle = black LEFT JOIN aliases AS whites ON whites.handle = white
WHERE heat_id = :heat_id
ORDER BY checkpoint IS NULL, coalesce(blacks.alias, whites.alias) COLLATE "C", checkpoint,
         CASE WHEN checkpoint IS NULL THEN whites.alias END COLLATE "C", games.number;

-- name: add_piece(data)!
INSERT INTO record_pieces (data) VALUES (:data);

-- name: revealed()^
SELECT sealed_file, revealed_at, record_has_handles, final_round.id AS round_id,
       ARRAY(SELECT number FROM record_pieces ORDER BY number) AS pieces,
       (SELECT sum(length(data)) FROM record_pieces) AS record_bytes
FROM final, final_round WHERE revealed_at IS NOT NULL;

-- name: piece(number)$
SELECT data FROM record_pieces WHERE number = :number;

-- name: results(round_id)$
-- One statement, so that a concurrent disqualification can't split it. Names are as in the record.
WITH names AS (
    SELECT handle, CASE WHEN record_has_handles THEN coalesce(name_in_record, handle) ELSE alias END COLLATE "C" AS name FROM aliases, final
)
SELECT CAST(json_build_object(
    'games_hash', (SELECT games_hash FROM final),
    'disqualified', ARRAY(
        SELECT name FROM disqualified JOIN entrants USING (handle) JOIN names USING (handle)
        WHERE round_id = :round_id ORDER BY name
    ),
    'standings', ARRAY(
        SELECT to_json(standing) FROM (
            SELECT rank, name AS handle, points, wins, draws, losses, sae, zero_shot, illegal_moves, faults,
                   sae_low, sae_high, curve, (
                       SELECT coalesce(json_object_agg(opponent.name, value ORDER BY opponent.name), '{}')
                       FROM json_each(head_to_head) JOIN names AS opponent ON opponent.handle = key
                   ) AS head_to_head
            FROM standings JOIN names USING (handle) WHERE round_id = :round_id
        ) AS standing ORDER BY rank, lower(handle)
    ),
    'heat_results', (
        SELECT coalesce(json_agg(json_build_object(
            'environment', environment_id, 'handle', name, 'sae', sae, 'wins', wins, 'draws', draws, 'losses', losses
        ) ORDER BY position, name), '[]')
        FROM heat_results JOIN heats ON heats.id = heat_id JOIN names USING (handle) WHERE round_id = :round_id
    )
) AS text);
