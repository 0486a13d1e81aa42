-- name: add_aliases(handles)!
INSERT INTO aliases (handle) SELECT unnest(CAST(:handles AS text[])) ON CONFLICT (handle) DO NOTHING;

-- name: aliases()
SELECT handle, alias FROM aliases;

-- name: public_names(round_id)
SELECT handle, CASE WHEN round_id NOT IN (SELECT id FROM final_round) OR shows_handle THEN handle ELSE alias END AS name
FROM entrants LEFT JOIN aliases USING (handle)
WHERE round_id = :round_id AND handle NOT IN (SELECT handle FROM struck_out WHERE round_id = :round_id);

-- name: show_handle(handle, show)!
UPDATE aliases SET shows_handle = :show WHERE handle = :handle;
