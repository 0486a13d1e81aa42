-- name: lock_environments()!
LOCK TABLE environments IN EXCLUSIVE MODE;

-- name: add_environments(id, tier, position, definition)*!
INSERT INTO environments (id, tier, position, definition) VALUES (:id, :tier, :position, :definition);

-- name: tier(tier)
SELECT definition FROM environments WHERE tier = :tier ORDER BY position;

-- name: all_environments()
SELECT definition FROM environments;

-- name: all_but_hidden()
SELECT tier, definition FROM environments WHERE tier <> 'hidden' ORDER BY tier, position;

-- name: record_runtime(description)!
INSERT INTO runtime (description) VALUES (:description)
ON CONFLICT (only_row) DO UPDATE SET description = excluded.description;

-- name: runtime()$
SELECT description FROM runtime;

-- name: names()$
SELECT coalesce(array_agg(DISTINCT tier), '{}') FROM environments;

-- name: first_taken(ids)^
SELECT id, tier FROM environments WHERE id = ANY(:ids) ORDER BY id LIMIT 1;

-- name: first_round_on(tier)$
SELECT min(round_id) FROM heats JOIN environments ON environments.id = environment_id WHERE tier = :tier;

-- name: remove_tier(tier)!
DELETE FROM environments WHERE tier = :tier;

-- name: is_in_gauntlet(tier)$
SELECT EXISTS (SELECT FROM gauntlet_environments JOIN environments ON id = environment_id WHERE tier = :tier);

-- name: first_opponent_on(tier)$
SELECT min(opponents.id) FROM opponents JOIN environments ON environments.id = ANY(environment_ids) WHERE tier = :tier;

-- name: is_final_drawn()$
SELECT EXISTS (SELECT FROM final);
