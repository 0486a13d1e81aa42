-- name: begin_sending(destination, lease)$
UPDATE lti_setup SET destination = :destination, sending = sending + 1, sending_until = now() + :lease, problem = ''
WHERE sending_until IS NULL OR sending_until < now() RETURNING sending;

-- name: renew(sending, lease)$
UPDATE lti_setup SET sending_until = now() + :lease WHERE sending = :sending::bigint AND sending_until IS NOT NULL
RETURNING destination;

-- name: end_sending(sending, problem)!
UPDATE lti_setup SET sending_until = NULL, problem = :problem WHERE sending = :sending::bigint;

-- name: state()^
SELECT destination, problem, coalesce(sending_until >= now(), false) AS is_sending, sending_until < now() AS was_cut_off
FROM lti_setup;

-- name: doubt_all()!
UPDATE lti_deliveries SET accepted = false;

-- name: begin(column_url, lti_id, score, comment)$
-- Moodle compares whole seconds, and refuses a timestamp that is not later than the last.
INSERT INTO lti_deliveries (column_url, lti_id, score, comment, stamp, accepted, refusal)
VALUES (:column_url, :lti_id, :score, :comment, date_trunc('second', now()), false, '')
ON CONFLICT (column_url, lti_id) DO UPDATE
SET score = excluded.score, comment = excluded.comment, accepted = false, refusal = '',
    stamp = greatest(excluded.stamp, lti_deliveries.stamp + interval '1 second')
RETURNING stamp;

-- name: end(column_url, lti_id, accepted, refusal)!
UPDATE lti_deliveries SET accepted = :accepted, refusal = :refusal WHERE column_url = :column_url AND lti_id = :lti_id;

-- name: deliveries(column_url)
SELECT lti_id, score, comment, stamp, accepted, refusal FROM lti_deliveries WHERE column_url = :column_url;
