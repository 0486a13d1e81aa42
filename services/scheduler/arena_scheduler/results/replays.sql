-- name: heats(round_id)
-- The definition is null where the environment is not a public one.
SELECT heats.id, environment_id, definition FROM heats LEFT JOIN environments ON environments.id = environment_id
WHERE round_id = :round_id ORDER BY heats.position;

-- name: final_is_in_handle_order()$
SELECT games_in_handle_order FROM final;

-- name: round_of(id)$
SELECT round_id FROM pairings JOIN heats ON heats.id = heat_id
WHERE pairings.id = :id OR second_id = :id OR (pairings.id = :id - 1 AND second_id IS NULL);

-- name: page_of_games(heat_ids, entrant, opponent, hidden, kind, checkpoint, skip, size)^
-- Counting by heat first means that no page, however deep, sorts or skips more than one heat's games.
WITH named AS (
    SELECT id FROM players WHERE handle = coalesce(nullif(:entrant, ''), :opponent)
), matching AS NOT MATERIALIZED (
    SELECT id, second_id, heat_id FROM pairings
    -- That the named one has a side, in the words of the two unique indexes.
    WHERE (:entrant = '' AND :opponent = ''
           OR checkpoint IS NULL AND least(first_player, second_player) = (SELECT id FROM named)
           OR checkpoint IS NULL AND greatest(first_player, second_player) = (SELECT id FROM named)
           OR checkpoint IS NOT NULL AND first_player = (SELECT id FROM named))
      AND (:opponent = '' OR (SELECT id FROM players WHERE handle = :opponent) IN (first_player, second_player) AND :opponent <> :entrant)
      AND (cardinality(CAST(:hidden AS text[])) = 0
           OR NOT ARRAY[first_player, second_player] && ARRAY(SELECT id FROM players WHERE handle = ANY(:hidden)))
      AND (:kind = '' OR (:kind = 'league') = (checkpoint IS NULL))
      AND (CAST(:checkpoint AS bigint) IS NULL OR checkpoint = :checkpoint)
), counted AS MATERIALIZED (
    SELECT heat, place, (SELECT 2 * count(*) FROM matching WHERE heat_id = heat) AS games
    FROM unnest(CAST(:heat_ids AS integer[])) WITH ORDINALITY AS asked (heat, place)
), placed AS (
    SELECT *, CAST(:skip AS bigint) - CAST(sum(games) OVER (ORDER BY place) - games AS bigint) AS to_skip FROM counted
)
SELECT (SELECT CAST(coalesce(sum(games), 0) AS bigint) FROM counted) AS total, ARRAY(
    SELECT id
    FROM placed, LATERAL (
        SELECT unnest(ARRAY[id, coalesce(second_id, id + 1)]) AS id FROM (
            -- OFFSET 0 keeps the planner from walking the whole table's ids in search of this heat's.
            SELECT * FROM (SELECT id, second_id FROM matching WHERE heat_id = heat OFFSET 0) AS of_heat
            ORDER BY id OFFSET greatest(to_skip, 0) / 2 LIMIT CAST(:size AS bigint) / 2 + 1
        ) AS on_page
        ORDER BY 1 OFFSET greatest(to_skip, 0) % 2 LIMIT :size
    ) AS page
    WHERE to_skip < games AND to_skip + :size > 0
    ORDER BY place, id LIMIT :size
) AS ids;

-- name: games(ids)
-- A fault after the trial costs only the league games.
SELECT games.*, environment_id,
       coalesce(of_black.fault, CASE WHEN checkpoint IS NULL THEN of_black.league_fault END) AS black_fault,
       coalesce(of_white.fault, CASE WHEN checkpoint IS NULL THEN of_white.league_fault END) AS white_fault
FROM games
JOIN heats ON heats.id = games.heat_id
LEFT JOIN trials AS of_black ON (of_black.heat_id, of_black.handle) = (games.heat_id, black)
LEFT JOIN trials AS of_white ON (of_white.heat_id, of_white.handle) = (games.heat_id, white)
WHERE games.id = ANY(CAST(:ids AS bigint[])) AND pairing_id = ANY(
    :ids || ARRAY(SELECT id - 1 FROM unnest(:ids) AS id) || ARRAY(SELECT id FROM pairings WHERE second_id = ANY(:ids))
)
ORDER BY position, games.id;
