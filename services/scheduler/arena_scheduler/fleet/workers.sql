-- name: note_machine(machine, name, speed)!
INSERT INTO machines (id, name, speed) VALUES (:machine, :name, :speed)
ON CONFLICT (id) DO UPDATE SET name = excluded.name, speed = greatest(machines.speed, excluded.speed);

-- name: beat(id, name, machine, runtime, busy_cores, jobs, lacks, lease)!
INSERT INTO workers (id, name, machine, runtime, busy_cores, jobs, lacks, seen_at, silent_at)
VALUES (:id, :name, :machine, :runtime, :busy_cores, :jobs, :lacks, now(), now() + CAST(:lease AS interval))
ON CONFLICT (id) DO UPDATE
SET (machine, runtime, busy_cores, jobs, lacks, seen_at, silent_at) = (
    excluded.machine, excluded.runtime, excluded.busy_cores, excluded.jobs, excluded.lacks, excluded.seen_at, excluded.silent_at
);

-- name: forget_silent(name)!
-- Deletes silent workers that have restarted under the same name, or were last seen over a day ago.
DELETE FROM workers WHERE silent_at < now() AND (name = :name OR seen_at < now() - interval '1 day');

-- name: leave(id)!
DELETE FROM workers WHERE id = :id;

-- name: known()
SELECT *, silent_at <= now() AS is_silent, greatest(CAST(extract(epoch FROM now() - seen_at) AS integer), 0) AS seconds_ago
FROM known_workers ORDER BY live DESC, name, seen_at DESC;

-- name: live()
SELECT runtime, speed FROM known_workers WHERE live;
