-- name: runs()
SELECT student, count(*) FROM rounds WHERE student IS NOT NULL AND status = 'finished' GROUP BY student;

-- name: faults(submission_ids, kinds, owner)
-- Each upload's, in the last round of those kinds that it finished. With `owner`, only what that student may see.
SELECT submission_id, round_id, is_run, counted.*
FROM (
    SELECT DISTINCT ON (submission_id) submission_id, round_id, handle, student IS NOT NULL AS is_run
    FROM entrants JOIN rounds ON id = round_id
    WHERE submission_id = ANY(:submission_ids) AND status = 'finished' AND kind = ANY(:kinds)
        AND (CAST(:owner AS text) IS NULL OR handle = :owner AND (student = handle OR published_at IS NOT NULL))
    ORDER BY submission_id, round_id DESC
) AS latest, LATERAL (
    SELECT count(coalesce(fault, league_fault)) AS count, count(*) AS environments
    FROM heats JOIN trials ON heat_id = heats.id AND trials.handle = latest.handle WHERE heats.round_id = latest.round_id
) AS counted;

-- name: open_rounds(kinds)
SELECT * FROM described_rounds WHERE kind = ANY(:kinds) AND finished_at IS NULL ORDER BY id;

-- name: unpublished_round(kinds)$
-- Only the newest, since it is the one that would become the leaderboard.
SELECT id FROM (SELECT * FROM rounds WHERE kind = ANY(:kinds) AND status = 'finished' ORDER BY id DESC LIMIT 1) AS newest
WHERE published_at IS NULL;
