-- name: final()^
SELECT id, status, published_at, id NOT IN (SELECT round_id FROM finals_without_looks) AS needs_looks
FROM final_round;

-- name: entries()
SELECT handle, submission_id, handle IN (SELECT handle FROM disqualified) AS disqualified
FROM entrants JOIN final_round ON id = round_id WHERE handle !~ '^erased-[0-9a-f]{8}$' ORDER BY submission_id;
