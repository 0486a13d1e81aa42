-- name: terms()^
SELECT (SELECT coalesce(json_object_agg(name, value ORDER BY name), '{}') FROM terms) AS changed,
       (SELECT uploads_ended_at FROM final_stage);

-- name: set_term(name, value)!
INSERT INTO terms (name, value) VALUES (:name, :value) ON CONFLICT (name) DO UPDATE SET value = excluded.value;

-- name: reset_term(name)!
DELETE FROM terms WHERE name = :name;

-- name: final_stage()^
SELECT * FROM final_stage;
