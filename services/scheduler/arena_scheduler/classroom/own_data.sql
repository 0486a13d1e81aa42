-- name: own_results(handle)$
-- Their own runs, and the rounds that are public. Never what an agent wrote.
WITH seen AS (
    SELECT id, kind, tier, status, created_at, finished_at, submission_id FROM rounds JOIN entrants ON round_id = id
    WHERE handle = :handle AND (student = handle OR published_at IS NOT NULL)
)
SELECT jsonb_pretty(jsonb_build_object(
    'rounds', ARRAY(
        SELECT to_jsonb(seen) || jsonb_build_object(
            'standing', (SELECT to_jsonb(standings) - ARRAY['round_id', 'head_to_head'] FROM standings WHERE round_id = seen.id AND handle = :handle),
            'trials', ARRAY(
                SELECT to_jsonb(own) FROM (
                    SELECT environment_id, curve, fault, league_fault, moves, illegal, clock_seconds, cpu_seconds, peak_memory_bytes
                    FROM trials JOIN heats ON heats.id = heat_id
                    WHERE round_id = seen.id AND handle = :handle AND seen.status = 'finished'
                        AND environment_id IN (SELECT id FROM environments)
                    ORDER BY position
                ) AS own
            )
        ) FROM seen ORDER BY id
    ),
    'matches', ARRAY(SELECT round_id FROM matches WHERE :handle = ANY(people) ORDER BY round_id),
    'alias', (SELECT alias FROM aliases WHERE handle = :handle),
    'regrade_requests', ARRAY(SELECT to_jsonb(regrades) - 'answered_by' FROM regrades WHERE handle = :handle ORDER BY id)
));
