-- name: entrants(round_id)
SELECT handle, submission_id FROM entrants WHERE round_id = :round_id ORDER BY lower(handle);
