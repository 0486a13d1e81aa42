-- name: fingerprint()$
-- It changes whenever `records` would, and costs far less.
SELECT md5(string_agg(concat_ws(' ', round_id, handle, wins, draws, losses, standings.xmin), ',' ORDER BY round_id, handle))
FROM standings JOIN rounds ON id = round_id WHERE published_at IS NOT NULL;

-- name: records()
-- Only results that the leaderboard already shows by handle, which excludes the final.
SELECT handle, head_to_head FROM standings JOIN rounds ON id = round_id
WHERE published_at IS NOT NULL AND id NOT IN (SELECT id FROM final_round) ORDER BY id;

-- name: submissions()
-- A handle's last row is the submission that plays: its entry in the final, or else in the newest round.
SELECT handle, submission_id FROM entrants JOIN rounds ON id = round_id
WHERE published_at IS NOT NULL ORDER BY id IN (SELECT id FROM final_round), id;
