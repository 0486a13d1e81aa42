-- name: unplayed_rounds()$
SELECT ARRAY(
    SELECT id FROM rounds
    WHERE live AND EXISTS (SELECT FROM heats WHERE round_id = rounds.id AND status IN ('waiting', 'running'))
);
