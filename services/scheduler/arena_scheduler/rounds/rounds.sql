-- name: add_round(kind, tier, started_by, limits, mover_key, student, rerun_of)$
INSERT INTO rounds (kind, tier, started_by, limits, mover_key, student, rerun_of)
VALUES (:kind, :tier, :started_by, :limits, :mover_key, :student, :rerun_of)
RETURNING id;

-- name: add_entrants(round_id, handle, submission_id)*!
INSERT INTO entrants (round_id, handle, submission_id) VALUES (:round_id, :handle, :submission_id);

-- name: environment_ids(tier)$
-- The lock keeps staff from removing the tier before the round's heats are stored.
SELECT array_agg(id ORDER BY position) FROM (SELECT * FROM environments WHERE tier = :tier FOR KEY SHARE) AS held;

-- name: environments_of(round_id)$
SELECT array_agg(environment_id ORDER BY position) FROM heats WHERE round_id = :round_id;

-- name: add_heats(round_id, environment_ids, positions)!
INSERT INTO heats (round_id, position, environment_id, machine)
SELECT :round_id, place, id, (
    SELECT machine FROM heats JOIN rounds ON rerun_of = heats.round_id WHERE rounds.id = :round_id AND environment_id = given.id
)
FROM unnest(CAST(:environment_ids AS text[]), CAST(:positions AS integer[])) AS given (id, place)
ORDER BY place;

-- name: unplayed_heats(round_id, kinds_in_order)
-- A null id means every live round. Heats with the longest games come first, so that the cores finish together,
-- except in `kinds_in_order`.
SELECT round_id, kind, array_agg(heats.id ORDER BY placements DESC NULLS LAST, heats.id) AS ids
FROM heats JOIN rounds ON rounds.id = round_id
LEFT JOIN LATERAL (
    SELECT least(CAST(definition ->> 'turn_limit' AS numeric), length(regexp_replace(definition ->> 'board', '[^.]', '', 'g'))) AS placements
    FROM environments WHERE environments.id = environment_id AND kind <> ALL(:kinds_in_order)
) AS known ON true
WHERE live AND heats.status IN ('waiting', 'running') AND (CAST(:round_id AS integer) IS NULL OR round_id = :round_id)
GROUP BY round_id, kind;

-- name: round(id)^
SELECT * FROM described_rounds WHERE id = CAST(:id AS bigint);

-- name: round_ids(kinds)$
SELECT coalesce(array_agg(id ORDER BY id DESC), '{}') FROM rounds WHERE kind = ANY(:kinds);

-- name: rounds(ids)
SELECT * FROM described_rounds WHERE id = ANY(:ids) ORDER BY id DESC;

-- name: published_rounds()
SELECT * FROM described_rounds WHERE published_at IS NOT NULL ORDER BY id IN (SELECT id FROM final_round) DESC, id DESC;

-- name: newest_published()$
-- Nothing displaces the final.
SELECT id FROM rounds WHERE published_at IS NOT NULL ORDER BY id IN (SELECT id FROM final_round) DESC, id DESC LIMIT 1;

-- name: has_sealed_heats(round_id)$
SELECT EXISTS (
    SELECT FROM heats, final WHERE round_id = :round_id AND environment_id = ANY(environment_ids) AND revealed_at IS NULL
);

-- name: lock_round(id)^
-- Every change to a round or its heats takes this lock first.
SELECT * FROM rounds WHERE id = :id FOR NO KEY UPDATE;

-- name: set_status(id, status)!
UPDATE rounds
SET status = :status, finished_at = CASE WHEN :status IN ('finished', 'failed', 'cancelled') THEN now() END
WHERE id = :id;

-- name: outdate_attempts(round_id)!
UPDATE heats SET status = 'waiting', attempt = attempt + 1 WHERE round_id = :round_id AND status = 'running';

-- name: forgive_errors(round_id)!
UPDATE heats SET errors = 0, lost_attempts = 0 WHERE round_id = :round_id;

-- name: publish(id)!
UPDATE rounds SET published_at = coalesce(published_at, clock_timestamp()) WHERE id = :id;
