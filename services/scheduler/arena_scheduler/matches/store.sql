-- name: add_match(round_id, time_control, k_is_told, agents, people, person, playoff_id)!
INSERT INTO matches (round_id, time_control, k_is_told, agents, people, person, playoff_id)
VALUES (:round_id, :time_control, :k_is_told, :agents, :people, :person, :playoff_id);

-- name: add_games(round_id, position, number, black, white, person, status)*!
INSERT INTO match_games (round_id, heat_id, number, black, white, person, status)
SELECT round_id, id, :number, :black, :white, :person, :status FROM heats WHERE round_id = :round_id AND position = :position;

-- name: match(id)^
SELECT * FROM rounds JOIN matches ON round_id = id WHERE id = CAST(:id AS bigint);

-- name: matches(kinds)
SELECT * FROM rounds JOIN matches ON round_id = id WHERE kind = ANY(:kinds) ORDER BY id DESC;

-- name: unfinished_match(kinds)^
SELECT id, kind FROM rounds WHERE kind = ANY(:kinds) AND finished_at IS NULL LIMIT 1;

-- name: challenge_after(id)$
SELECT min(id) FROM rounds JOIN matches ON round_id = id WHERE playoff_id = :id AND status <> 'cancelled';

-- name: games(round_id)
-- Leaves out the games' turns.
SELECT games.id, number, environment_id, black, white, person, games.status, ending, winner, moves, black_seconds,
       white_seconds, changed_at, row_number() OVER (PARTITION BY number ORDER BY games.id) - 1 AS replays
FROM match_games AS games JOIN heats ON heats.id = heat_id
WHERE games.round_id = :round_id ORDER BY number, games.id;

-- name: whole_games(ids)
SELECT games.*, definition, time_control, kind, limits,
       CAST(extract(epoch FROM clock_timestamp() - changed_at) AS double precision) AS waited
FROM match_games AS games
JOIN matches USING (round_id)
JOIN rounds ON rounds.id = round_id
JOIN heats ON heats.id = heat_id
JOIN environments ON environments.id = environment_id
WHERE games.id = ANY(:ids);

-- name: unfinished_in(heat_id)
-- The game to play next comes first.
SELECT id, status, black, white FROM match_games WHERE heat_id = :heat_id AND status IN ('scheduled', 'ready', 'playing')
ORDER BY status <> 'playing', status <> 'ready', number;

-- name: make_ready(id)!
UPDATE match_games SET status = 'ready', changed_at = clock_timestamp() WHERE id = :id;

-- name: save_game(id, status, turns, ending, winner, mover, moves, black_seconds, white_seconds)!
UPDATE match_games
SET status = :status, turns = :turns, ending = :ending, winner = :winner, mover = :mover, moves = :moves,
    black_seconds = :black_seconds, white_seconds = :white_seconds,
    started_at = coalesce(started_at, clock_timestamp()), changed_at = clock_timestamp()
WHERE id = :id;

-- name: void(id, actor, reason)!
UPDATE match_games SET status = 'void', voided_by = :actor, void_reason = :reason, changed_at = clock_timestamp()
WHERE id = :id;

-- name: copy_game(id)!
INSERT INTO match_games (round_id, heat_id, number, black, white, person, status)
SELECT round_id, heat_id, number, black, white, matches.person,
       CASE WHEN matches.person IS NULL THEN 'ready' ELSE 'scheduled' END
FROM match_games JOIN matches USING (round_id) WHERE id = :id;

-- name: wake(heat_id)!
UPDATE heats SET status = 'waiting' WHERE id = :heat_id AND status IN ('idle', 'done');

-- name: substitute(round_id, person)!
WITH changed AS (UPDATE matches SET person = :person WHERE round_id = :round_id)
UPDATE match_games SET person = :person WHERE round_id = :round_id AND status IN ('scheduled', 'ready', 'playing');

-- name: awaits_an_agent(id)$
SELECT awaits_an_agent FROM match_games WHERE id = :id;

-- name: shown_environments()
-- Secret environments whose K a match has shown. A match with a replay may have finished and been reopened.
SELECT definition
FROM matches JOIN rounds ON rounds.id = round_id JOIN heats USING (round_id) JOIN environments ON environments.id = environment_id
WHERE environments.tier = 'hidden' AND (
    k_is_told OR rounds.status = 'finished' OR EXISTS (SELECT FROM match_games WHERE round_id = rounds.id AND voided_by IS NOT NULL)
);

-- name: ask_again(id)!
UPDATE match_games SET status = 'scheduled', changed_at = clock_timestamp() WHERE id = :id AND status = 'ready';
