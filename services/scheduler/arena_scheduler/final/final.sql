-- name: final()^
SELECT final.*, id AS round_id, status, published_at FROM final LEFT JOIN final_round ON true;

-- name: lock_final()!
LOCK TABLE final IN EXCLUSIVE MODE;

-- name: add_final(commitment, environment_ids, mover_key)$
INSERT INTO final (commitment, environment_ids, mover_key) VALUES (:commitment, :environment_ids, :mover_key)
ON CONFLICT DO NOTHING RETURNING true;

-- name: start(sae_weight, overridden)!
UPDATE final SET sae_weight = :sae_weight, overridden = :overridden;

-- name: set_games_hash(games_hash)!
UPDATE final SET games_hash = :games_hash;

-- name: reveal(sealed_file)!
UPDATE final SET sealed_file = :sealed_file, revealed_at = now();

-- name: standing_entrants(round_id)
SELECT handle, submission_id FROM entrants
WHERE round_id = :round_id AND handle NOT IN (SELECT handle FROM struck_out WHERE round_id = :round_id)
ORDER BY lower(handle);

-- name: own_entry(round_id, handle)^
SELECT submission_id, alias, shows_handle FROM entrants JOIN aliases USING (handle)
WHERE round_id = :round_id AND handle = :handle;

-- name: entry_changes()
SELECT * FROM entry_changes_made JOIN aliases USING (handle) ORDER BY id;

-- name: add_entry_change(handle, change, rerun_id, submission_id, old_submission_id, due_submission_id, actor, reason)!
INSERT INTO entry_changes (handle, change, rerun_id, submission_id, old_submission_id, due_submission_id, actor, reason)
VALUES (:handle, :change, :rerun_id, :submission_id, :old_submission_id, :due_submission_id, :actor, :reason);

-- name: has_forfeits_to(handle)$
SELECT EXISTS (SELECT FROM forfeits WHERE opponent = :handle AND replaced_by IS NULL);
