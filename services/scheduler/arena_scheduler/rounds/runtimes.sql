-- name: add(round_id, rerun_of, must_be_fit)!
INSERT INTO round_runtimes (round_id, runtime, must_be_fit)
SELECT :round_id, runtime, coalesce(must_be_fit, :must_be_fit)
FROM (VALUES (1)) AS one LEFT JOIN round_runtimes ON round_id = :rerun_of;

-- name: read(round_id)^
SELECT * FROM round_runtimes WHERE round_id = :round_id;

-- name: read_many(ids)
SELECT round_runtimes.*, live FROM round_runtimes JOIN rounds ON id = round_id WHERE id = ANY(:ids);

-- name: waiting(round_id)^
SELECT round_runtimes.* FROM round_runtimes JOIN rounds ON id = round_id
WHERE :round_id IN (id, rerun_of) AND live AND refused IS NOT NULL;

-- name: keep_to(round_id, runtime)!
INSERT INTO round_runtimes (round_id, runtime) VALUES (:round_id, :runtime)
ON CONFLICT (round_id) DO UPDATE SET runtime = excluded.runtime, refused = NULL;

-- name: refuse(round_id, runtime)!
UPDATE round_runtimes SET refused = :runtime WHERE round_id = :round_id;

-- name: allow_unfit(round_id)!
UPDATE round_runtimes SET must_be_fit = false WHERE round_id = :round_id;

-- name: of_live_rounds()
SELECT round_runtimes.*, ARRAY(SELECT id FROM heats WHERE heats.round_id = rounds.id) AS heat_ids
FROM round_runtimes JOIN rounds ON id = round_id WHERE live;
