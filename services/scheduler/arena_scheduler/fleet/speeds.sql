-- name: kept()
SELECT * FROM kept_speeds;

-- name: kept_by(heat_id)$
SELECT speed FROM kept_speeds WHERE heat_id = :heat_id;

-- name: speed_of(machine)$
SELECT speed FROM machines WHERE id = :machine;

-- name: run_speed()$
SELECT speed FROM run_machine JOIN machines ON id = machine;

-- name: live_speeds()$
SELECT ARRAY(SELECT DISTINCT speed FROM known_workers WHERE live ORDER BY speed);

-- name: keep_runs_to(machine)!
INSERT INTO run_machine (machine) VALUES (:machine) ON CONFLICT DO NOTHING;

-- name: keep_heat_to(heat_id, machine)!
UPDATE heats SET machine = :machine WHERE id = :heat_id AND machine IS NULL;

-- name: free_runs()!
DELETE FROM run_machine;

-- name: free_heats(heat_ids)!
UPDATE heats SET machine = NULL WHERE id = ANY(:heat_ids);
