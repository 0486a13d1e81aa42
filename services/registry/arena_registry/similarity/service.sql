-- name: matches(ids, other)
-- The matches among the uploads in `ids`. With `other`, only their matches with that side.
SELECT code_matches.*, first.handle, second.id AS other_id, second.handle AS other_handle, looked_by, looked_at, note
FROM code_matches
JOIN submissions AS first ON first.id = submission_id
LEFT JOIN submissions AS second ON second.id = CAST(substring(other FROM '^[0-9]+$') AS integer)
LEFT JOIN looks USING (submission_id, other)
WHERE submission_id = ANY(CAST(:ids AS bigint[]))
  AND coalesce(other = CAST(:other AS text), second.id IS NULL OR second.id = ANY(CAST(:ids AS bigint[])))
ORDER BY round(100 * greatest(share, other_share)) DESC, shared DESC, submission_id, other;

-- name: among(sides, uncompared)
SELECT submission_id, other FROM code_matches
WHERE CAST(submission_id AS text) = ANY(:sides)
  AND CASE WHEN :uncompared THEN other = '' ELSE other <> '' AND other = ANY(:sides) END;

-- name: add_looks(ids, others, actor, note)$
-- Returns the number of new looks and, for each entry that has one, the other sides.
WITH added AS (
    INSERT INTO looks (submission_id, other, looked_by, note)
    SELECT *, :actor, :note FROM unnest(CAST(:ids AS integer[]), CAST(:others AS text[]))
    ON CONFLICT DO NOTHING RETURNING CAST(submission_id AS text) AS side, other
), by_entry AS (
    SELECT handle, id, array_remove(array_agg(other ORDER BY other), '') AS others
    FROM (SELECT side, other FROM added UNION ALL SELECT other, side FROM added) AS both_ways
    JOIN submissions ON id = CAST(substring(side FROM '^[0-9]+$') AS integer)
    GROUP BY id ORDER BY id
)
SELECT json_build_object(
    'count', (SELECT count(*) FROM added),
    'entries', (SELECT coalesce(json_agg(by_entry), '[]') FROM by_entry)
);
