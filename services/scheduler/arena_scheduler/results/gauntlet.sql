-- name: environments()
SELECT definition FROM gauntlet_environments AS named JOIN environments ON id = environment_id ORDER BY named.position;

-- name: environment_ids()$
SELECT array_agg(environment_id ORDER BY position) FROM gauntlet_environments;

-- name: forget_environments()!
DELETE FROM gauntlet_environments;

-- name: name_environments(ids)!
INSERT INTO gauntlet_environments (environment_id, position) SELECT * FROM unnest(CAST(:ids AS text[])) WITH ORDINALITY;

-- name: remember_environments(ids)!
INSERT INTO last_gauntlet (environment_ids) VALUES (:ids)
ON CONFLICT (only_row) DO UPDATE SET environment_ids = excluded.environment_ids;

-- name: last_environment_ids()$
SELECT environment_ids FROM last_gauntlet;

-- name: matches(round_ids)
SELECT round_id, json_agg(records) FROM gauntlet_matches JOIN heats ON id = heat_id
WHERE round_id = ANY(:round_ids) GROUP BY round_id;

-- name: finished()
-- Not replaced by a re-run that finished.
SELECT rounds.id, started_by, array_agg(environment_id) AS environment_ids, json_agg(records) AS matches
FROM rounds JOIN heats ON round_id = rounds.id JOIN gauntlet_matches ON heat_id = heats.id
WHERE rounds.status = 'finished' AND started_by NOT IN (SELECT handle FROM disqualified)
    AND NOT EXISTS (SELECT FROM rounds AS again WHERE again.rerun_of = rounds.id AND again.status = 'finished')
GROUP BY rounds.id
ORDER BY rounds.id;
