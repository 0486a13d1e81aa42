-- name: take(kinds, manager, slots, lease, passed_over)^
-- Like pgqueuer's dequeue of one job, but skips the payloads in `passed_over`. A null `slots` means no limit.
UPDATE public.pgqueuer SET status = 'picked', updated = now(), heartbeat = now(), queue_manager_id = :manager
WHERE id = (
    SELECT id FROM public.pgqueuer
    WHERE entrypoint = ANY(:kinds) AND execute_after < now() AND payload <> ALL(:passed_over)
      AND (status = 'queued' OR status = 'picked' AND heartbeat < now() - CAST(:lease AS interval))
      AND coalesce((SELECT count(*) FROM public.pgqueuer WHERE queue_manager_id = :manager) < :slots, true)
    ORDER BY priority DESC, id LIMIT 1 FOR UPDATE SKIP LOCKED
)
RETURNING *;
