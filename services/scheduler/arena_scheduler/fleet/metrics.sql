-- name: heats()
-- Counts heats rather than queue jobs, since a heat that a worker declined is briefly off the queue.
SELECT kind, heats.status AS state, count(*) AS jobs FROM heats JOIN rounds ON rounds.id = round_id
WHERE live AND heats.status IN ('waiting', 'running') GROUP BY 1, 2;

-- name: queued(queue)
SELECT CASE status WHEN 'picked' THEN 'running' ELSE 'waiting' END AS state, count(*) AS jobs
FROM public.pgqueuer WHERE entrypoint = :queue AND status IN ('queued', 'picked') GROUP BY 1;
