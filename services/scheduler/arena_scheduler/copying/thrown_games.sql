-- name: standings(round_id)^
-- The digest changes whenever the counted games change.
SELECT array_agg(handle ORDER BY handle) AS handles,
       sha256(string_agg(sha256(convert_to(CAST(standings AS text), 'UTF8')), '' ORDER BY handle)) AS digest
FROM standings WHERE round_id = :round_id;

-- name: unfaulted(round_id)
SELECT heat_id, array_agg(handle) AS handles
FROM trials JOIN heats ON heats.id = heat_id
WHERE round_id = :round_id AND fault IS NULL AND league_fault IS NULL
GROUP BY heat_id;
