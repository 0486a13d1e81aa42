-- name: changed_terms()
SELECT name, value FROM terms ORDER BY name;

-- name: set_term(name, value)!
INSERT INTO terms (name, value) VALUES (:name, :value) ON CONFLICT (name) DO UPDATE SET value = excluded.value;

-- name: reset_term(name)!
DELETE FROM terms WHERE name = :name;

-- name: final_stage()^
SELECT * FROM final_stage;
