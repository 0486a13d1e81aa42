-- name: lock_environments()!
LOCK TABLE environments IN EXCLUSIVE MODE;

-- name: add_environments(id, tier, position, definition)*!
INSERT INTO environments (id, tier, position, definition) VALUES (:id, :tier, :position, :definition);

-- name: tier(tier)
SELECT definition FROM environments WHERE tier = :tier ORDER BY position;

-- name: record_runtime(description)!
INSERT INTO runtime (description) VALUES (:description)
ON CONFLICT (only_row) DO UPDATE SET description = excluded.description;

-- name: runtime()$
SELECT description FROM runtime;
