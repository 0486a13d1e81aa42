-- name: heats(round_id)
SELECT handle, array_agg(sae ORDER BY position) AS saes, array_agg(wins + CAST(draws AS double precision) / 2 ORDER BY position) AS points
FROM heat_results JOIN heats ON heats.id = heat_id WHERE round_id = :round_id GROUP BY handle;

-- name: adjustments()
-- A disqualification overrides the adjustments that came before it.
SELECT handle, score, reason
FROM (SELECT DISTINCT ON (handle) * FROM adjustments ORDER BY handle, id DESC) AS latest
WHERE score IS NOT NULL AND NOT EXISTS (SELECT FROM disqualified WHERE handle = latest.handle AND at > latest.at);

-- name: adjust(handle, score, reason, actor)!
INSERT INTO adjustments (handle, score, reason, actor) VALUES (:handle, :score, :reason, :actor);

-- name: set_released(released)$
UPDATE final SET grades_released_at = CASE WHEN :released THEN now() END
WHERE (grades_released_at IS NOT NULL) <> :released RETURNING true;
