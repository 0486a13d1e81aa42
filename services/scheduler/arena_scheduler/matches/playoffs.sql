-- name: fingerprint()$
-- It changes whenever `records` would, and costs far less.
SELECT md5(string_agg(concat_ws(' ', round_id, handle, wins, draws, losses, standings.xmin), ',' ORDER BY round_id, handle))
FROM standings JOIN rounds ON id = round_id WHERE published_at IS NOT NULL;

-- name: records()
-- Only what the leaderboard shows anyway. Standings never have a disqualified entrant. The newest round comes last.
SELECT handle, head_to_head, submission_id
FROM standings JOIN entrants USING (round_id, handle) JOIN rounds ON id = round_id
WHERE published_at IS NOT NULL ORDER BY tier = 'final', id;
