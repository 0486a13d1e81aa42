-- name: header(round_id)^
SELECT commitment, limits,
       ARRAY(SELECT handle FROM entrants WHERE round_id = :round_id ORDER BY handle COLLATE "C") AS entrants,
       (SELECT count(*) FROM games JOIN heats ON heats.id = heat_id WHERE round_id = :round_id) AS games
FROM final, rounds WHERE rounds.id = :round_id;

-- name: heats(round_id)
SELECT id, position, environment_id FROM heats WHERE round_id = :round_id ORDER BY position;

-- name: reruns(heat_id)
-- Not the reason, which staff wrote for each other and which may quote an agent.
SELECT handle, old_fault, replaced, new_fault FROM reruns WHERE heat_id = :heat_id ORDER BY rerun_id;

-- name: trials(heat_id)
SELECT handle, curve, fault, league_fault, illegal FROM trials WHERE heat_id = :heat_id ORDER BY handle COLLATE "C";

-- name: games(heat_id)
-- Evaluation games by entrant, and then league games.
SELECT black, white, checkpoint, number, actions, black_discs, white_discs, winner, ending,
       black_illegal, white_illegal,
       CAST(CAST(black_seconds AS double precision) * 1e6 AS bigint) AS black_microseconds,
       CAST(CAST(white_seconds AS double precision) * 1e6 AS bigint) AS white_microseconds
FROM games WHERE heat_id = :heat_id
ORDER BY checkpoint IS NULL, coalesce(black, white) COLLATE "C", checkpoint,
         CASE WHEN checkpoint IS NULL THEN white END COLLATE "C", number;

-- name: add_piece(data)!
INSERT INTO record_pieces (data) VALUES (:data);

-- name: revealed()^
SELECT sealed_file, revealed_at, rounds.id AS round_id,
       ARRAY(SELECT number FROM record_pieces ORDER BY number) AS pieces,
       (SELECT sum(length(data)) FROM record_pieces) AS record_bytes
FROM final JOIN rounds ON tier = 'final' WHERE revealed_at IS NOT NULL;

-- name: piece(number)$
SELECT data FROM record_pieces WHERE number = :number;

-- name: results(round_id)$
-- One statement, so that a disqualification can't come between its parts.
SELECT CAST(json_build_object(
    'games_hash', (SELECT games_hash FROM final),
    'disqualified', ARRAY(
        SELECT handle FROM disqualified JOIN entrants USING (handle)
        WHERE round_id = :round_id ORDER BY handle COLLATE "C"
    ),
    'standings', ARRAY(
        SELECT to_json(standing) FROM (
            SELECT rank, handle, points, wins, draws, losses, sae, zero_shot, illegal_moves, faults,
                   sae_low, sae_high, curve, head_to_head
            FROM standings WHERE round_id = :round_id
        ) AS standing ORDER BY rank, lower(handle) COLLATE "C"
    ),
    'heat_results', (
        SELECT coalesce(json_agg(json_build_object(
            'environment', environment_id, 'handle', handle, 'sae', sae, 'wins', wins, 'draws', draws, 'losses', losses
        ) ORDER BY position, handle COLLATE "C"), '[]')
        FROM heat_results JOIN heats ON heats.id = heat_id WHERE round_id = :round_id
    )
) AS text);
