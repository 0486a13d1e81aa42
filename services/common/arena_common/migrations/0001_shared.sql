-- Roles, schemas, the audit log and access to the queue
-- depends:

-- migrate: apply
DO $$
DECLARE
    name text;
BEGIN
    -- Roles belong to the cluster, so another arena may have made them already.
    FOREACH name IN ARRAY ARRAY['arena_registry', 'arena_scheduler'] LOOP
        IF to_regrole(name) IS NULL THEN
            EXECUTE format('CREATE ROLE %I', name);
        END IF;
        EXECUTE format('GRANT %I TO CURRENT_USER', name);
    END LOOP;
END
$$;

CREATE SCHEMA registry;
GRANT USAGE ON SCHEMA registry TO arena_registry;
ALTER DEFAULT PRIVILEGES IN SCHEMA registry GRANT SELECT, INSERT, UPDATE, DELETE ON TABLES TO arena_registry;

CREATE SCHEMA scheduler;
GRANT USAGE ON SCHEMA scheduler TO arena_scheduler;
ALTER DEFAULT PRIVILEGES IN SCHEMA scheduler GRANT SELECT, INSERT, UPDATE, DELETE ON TABLES TO arena_scheduler;

CREATE TABLE audit_log (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    at timestamptz NOT NULL DEFAULT now(),
    actor text NOT NULL,
    action text NOT NULL,
    details jsonb NOT NULL
);
GRANT INSERT (actor, action, details) ON audit_log TO arena_registry, arena_scheduler;

GRANT SELECT, INSERT, UPDATE, DELETE ON pgqueuer, pgqueuer_log, pgqueuer_statistics
    TO arena_registry, arena_scheduler;
GRANT USAGE ON SEQUENCE pgqueuer_id_seq, pgqueuer_statistics_id_seq TO arena_registry, arena_scheduler;

-- migrate: rollback
