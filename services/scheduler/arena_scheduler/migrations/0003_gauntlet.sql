-- The gauntlet's environments are remembered after it closes
-- depends: 0001_scheduler

-- migrate: apply
-- Those that staff named last, whether or not it is still open.
CREATE TABLE last_gauntlet (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    environment_ids text[] NOT NULL
);
INSERT INTO last_gauntlet (environment_ids)
SELECT ARRAY(SELECT jsonb_array_elements_text(details -> 'environments')) FROM public.audit_log
WHERE action = 'gauntlet.set' AND details -> 'environments' <> '[]' ORDER BY id DESC LIMIT 1;

-- migrate: rollback
