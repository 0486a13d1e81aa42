-- name: final()^
SELECT id, status, published_at, id NOT IN (SELECT round_id FROM finals_without_looks) AS needs_looks
FROM rounds WHERE tier = 'final';

-- name: entries()
SELECT handle, submission_id, handle IN (SELECT handle FROM disqualified) AS disqualified
FROM entrants JOIN rounds ON id = round_id WHERE tier = 'final' ORDER BY submission_id;
