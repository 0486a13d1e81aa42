-- name: final()^
SELECT final.*, rounds.id AS round_id, rounds.status, published_at
FROM final LEFT JOIN rounds ON tier = 'final';

-- name: lock_final()!
LOCK TABLE final IN EXCLUSIVE MODE;

-- name: add_final(commitment, environment_ids, mover_key)$
INSERT INTO final (commitment, environment_ids, mover_key) VALUES (:commitment, :environment_ids, :mover_key)
ON CONFLICT DO NOTHING RETURNING true;

-- name: fix_grading(sae_weight)!
UPDATE final SET sae_weight = :sae_weight;

-- name: set_games_hash(games_hash)!
UPDATE final SET games_hash = :games_hash;

-- name: reveal(sealed_file)!
UPDATE final SET sealed_file = :sealed_file, revealed_at = now();

-- name: standing_entrants(round_id)
SELECT handle, submission_id FROM entrants
WHERE round_id = :round_id AND handle NOT IN (SELECT handle FROM disqualified) ORDER BY lower(handle);
