-- Games are stored two to a row, with numbers for handles and packed actions
-- depends: 0008_erasure

-- migrate: apply
CREATE TABLE players (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    handle text NOT NULL UNIQUE
);

-- It adds a handle that is new.
CREATE FUNCTION player_id(wanted text) RETURNS integer
LANGUAGE plpgsql STRICT AS $$
DECLARE
    known integer := (SELECT id FROM scheduler.players WHERE handle = wanted);
BEGIN
    IF known IS NULL THEN
        INSERT INTO scheduler.players (handle) VALUES (wanted) ON CONFLICT DO NOTHING;
        known := (SELECT id FROM scheduler.players WHERE handle = wanted);
    END IF;
    RETURN known;
END
$$;

-- Two games between the same sides. The first player has black in game 1, and white in game 2.
-- Against the random mover there is no second player, and there are a checkpoint and game 1's number in it.
-- A round of 300 has 1.7 million rows. So the widest columns come first, which leaves no padding,
-- and null stands for what is usual: no illegal move, a game that was played out, and a second id of id + 1.
-- `played_in`, the two marks and `heat_id` are as in `trials`.
CREATE TABLE pairings (
    id bigint GENERATED ALWAYS AS IDENTITY (INCREMENT 2),
    second_id bigint,  -- release 0.1.0 could give the id between the two to another round's game
    played_in integer NOT NULL,
    counts_in integer,
    replaced_by integer,
    heat_id integer NOT NULL GENERATED ALWAYS AS (coalesce(replaced_by, counts_in, played_in)) STORED,
    first_player integer NOT NULL,
    second_player integer,
    black_seconds_1 real NOT NULL,
    white_seconds_1 real NOT NULL,
    black_seconds_2 real NOT NULL,
    white_seconds_2 real NOT NULL,
    checkpoint smallint,
    number smallint,
    black_discs_1 smallint NOT NULL,
    white_discs_1 smallint NOT NULL,
    black_discs_2 smallint NOT NULL,
    white_discs_2 smallint NOT NULL,
    winner_1 smallint NOT NULL CHECK (winner_1 BETWEEN -1 AND 1),
    winner_2 smallint NOT NULL CHECK (winner_2 BETWEEN -1 AND 1),
    black_illegal_1 smallint,
    white_illegal_1 smallint,
    black_illegal_2 smallint,
    white_illegal_2 smallint,
    ending_1 text CHECK (ending_1 IN ('illegal_moves', 'out_of_time')),
    ending_2 text CHECK (ending_2 IN ('illegal_moves', 'out_of_time')),
    actions_1 bytea NOT NULL,  -- see results/actions.py
    actions_2 bytea NOT NULL,
    CHECK (num_nulls(second_player, checkpoint) = 1 AND num_nulls(second_player, number) = 1)
);

-- The games of release 0.1.0 move in, and keep their ids.
INSERT INTO players (handle) SELECT DISTINCT black FROM games WHERE black IS NOT NULL;

-- In base 256, or 65536 if cell 255 was played. Cutting them out of the array's binary form is far faster than
-- unnesting. That form has a header of 20 bytes, and then for each element its length, 00000002, and two bytes.
CREATE FUNCTION pg_temp.packed(actions smallint[]) RETURNS bytea
RETURN decode(CASE WHEN 255 = ANY(actions)
    THEN '0001' || replace(encode(substr(array_send(actions), 21), 'hex'), '00000002', '')
    ELSE 'fe01' || replace(replace(encode(substr(array_send(actions), 21), 'hex'), '00000002ff', '0000000200'), '0000000200', '')
END, 'hex');

-- A restored database has no statistics. The planner would then search a heat's games for each of them.
SET LOCAL enable_nestloop = off;
SET LOCAL enable_mergejoin = off;
SET LOCAL work_mem = '64MB';
INSERT INTO pairings (
    id, second_id, played_in, first_player, second_player, checkpoint, number,
    actions_1, black_discs_1, white_discs_1, winner_1, ending_1, black_illegal_1, white_illegal_1, black_seconds_1, white_seconds_1,
    actions_2, black_discs_2, white_discs_2, winner_2, ending_2, black_illegal_2, white_illegal_2, black_seconds_2, white_seconds_2
) OVERRIDING SYSTEM VALUE
SELECT one.id, nullif(two.id, one.id + 1), one.heat_id, blacks.id, whites.id, one.checkpoint,
       CASE WHEN one.checkpoint IS NOT NULL THEN one.number END,
       pg_temp.packed(one.actions), one.black_discs, one.white_discs, one.winner, nullif(one.ending, 'played_out'),
       nullif(one.black_illegal, 0), nullif(one.white_illegal, 0), one.black_seconds, one.white_seconds,
       pg_temp.packed(two.actions), two.black_discs, two.white_discs, two.winner, nullif(two.ending, 'played_out'),
       nullif(two.black_illegal, 0), nullif(two.white_illegal, 0), two.black_seconds, two.white_seconds
FROM games AS one
JOIN games AS two
  ON (two.heat_id, two.white, coalesce(two.black, ''), coalesce(two.checkpoint, -1), two.number)
   = (one.heat_id, one.black, coalesce(one.white, ''), coalesce(one.checkpoint, -1), one.number + 1)
JOIN players AS blacks ON blacks.handle = one.black
LEFT JOIN players AS whites ON whites.handle = one.white
WHERE one.number % 2 = 0 AND two.number % 2 = 1
ORDER BY one.id;

DO $$
DECLARE
    unpaired bigint := (SELECT count(*) FROM games) - (SELECT 2 * count(*) FROM pairings);
BEGIN
    IF unpaired <> 0 THEN
        RAISE 'scheduler.games has % that lack the game with the colours swapped, which the arena always stored with them; restore a backup from before that table was edited', unpaired;
    END IF;
END
$$;
SELECT setval(pg_get_serial_sequence('pairings', 'id'), nextval(pg_get_serial_sequence('games', 'id')), false);
DROP FUNCTION pg_temp.packed;
DROP TABLE games;

-- Release 0.1.0 moved replaced games into the re-run's heat. They stay there, and get the mark.
UPDATE pairings SET replaced_by = twin_id FROM rerun_heats JOIN players USING (handle)
WHERE replaced AND pairings.heat_id = twin_id AND players.id IN (first_player, second_player);

ALTER TABLE pairings
    ADD PRIMARY KEY (id),
    ADD FOREIGN KEY (played_in) REFERENCES heats,
    ADD FOREIGN KEY (counts_in) REFERENCES heats,
    ADD FOREIGN KEY (replaced_by) REFERENCES heats,
    ADD FOREIGN KEY (first_player) REFERENCES players,
    ADD FOREIGN KEY (second_player) REFERENCES players;
CREATE UNIQUE INDEX pairings_by_second_id ON pairings (second_id) WHERE second_id IS NOT NULL;
CREATE UNIQUE INDEX one_league_pairing
    ON pairings (heat_id, least(first_player, second_player), greatest(first_player, second_player), (replaced_by IS NULL))
    WHERE checkpoint IS NULL;
CREATE UNIQUE INDEX one_evaluation_pairing
    ON pairings (heat_id, first_player, checkpoint, number, (replaced_by IS NULL)) WHERE checkpoint IS NOT NULL;
-- With no second column, PostgreSQL stores each heat's key once.
CREATE INDEX pairings_by_heat ON pairings (heat_id);
CREATE INDEX pairings_with_a_loss_on_time ON pairings (heat_id)
    WHERE coalesce(ending_1, 'played_out') = 'out_of_time' OR coalesce(ending_2, 'played_out') = 'out_of_time';
ANALYZE players, pairings;

REVOKE UPDATE, DELETE ON players, pairings FROM arena_scheduler;
GRANT UPDATE (counts_in, replaced_by) ON pairings TO arena_scheduler;

-- A side with no handle is the random mover. `heat_id` and `pairing_id` have an index, and `id` has none.
CREATE VIEW games AS
SELECT game.*, blacks.handle AS black, whites.handle AS white
FROM (
    SELECT id, id AS pairing_id, heat_id, first_player AS black_player, second_player AS white_player,
           checkpoint, coalesce(number, 0) AS number, actions_1 AS actions,
           black_discs_1 AS black_discs, white_discs_1 AS white_discs, winner_1 AS winner, coalesce(ending_1, 'played_out') AS ending,
           coalesce(black_illegal_1, 0) AS black_illegal, coalesce(white_illegal_1, 0) AS white_illegal,
           black_seconds_1 AS black_seconds, white_seconds_1 AS white_seconds
    FROM pairings
    UNION ALL
    SELECT coalesce(second_id, id + 1), id, heat_id, second_player, first_player,
           checkpoint, coalesce(number, 0) + 1, actions_2,
           black_discs_2, white_discs_2, winner_2, coalesce(ending_2, 'played_out'),
           coalesce(black_illegal_2, 0), coalesce(white_illegal_2, 0),
           black_seconds_2, white_seconds_2
    FROM pairings
) AS game
LEFT JOIN players AS blacks ON blacks.id = black_player
LEFT JOIN players AS whites ON whites.id = white_player;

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
SELECT DISTINCT timings.heat_id, timings.handle, opponent, loss
FROM timings JOIN players AS own USING (handle) JOIN players AS other ON other.handle = opponent
JOIN pairings ON (pairings.heat_id, least(first_player, second_player), greatest(first_player, second_player))
               = (timings.heat_id, least(own.id, other.id), greatest(own.id, other.id))
WHERE loss = 'too_slow' AND NOT replayed AND checkpoint IS NULL
  AND CASE WHEN own.id = first_player THEN coalesce(black_illegal_1, white_illegal_2) ELSE coalesce(white_illegal_1, black_illegal_2) END > 0;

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
