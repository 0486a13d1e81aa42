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

-- Grants don't bind the table's owner, and this does.
CREATE FUNCTION refuse_to_rewrite_audit_log() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE insufficient_privilege USING MESSAGE = 'The audit log is append-only.';
END
$$;
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON audit_log
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_to_rewrite_audit_log();
ALTER TABLE audit_log ENABLE ALWAYS TRIGGER append_only;

-- How the registry reads the log for staff.
CREATE VIEW audit_entries AS SELECT id, at, actor, action, details FROM audit_log;
GRANT SELECT ON audit_entries TO arena_registry;

GRANT SELECT, INSERT, UPDATE, DELETE ON pgqueuer, pgqueuer_log, pgqueuer_statistics
    TO arena_registry, arena_scheduler;
GRANT USAGE ON SEQUENCE pgqueuer_id_seq, pgqueuer_statistics_id_seq TO arena_registry, arena_scheduler;

-- migrate: rollback
