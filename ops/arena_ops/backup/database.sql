-- name: snapshot()^
SELECT
    pg_export_snapshot() AS id,
    now() AS taken_at,
    (SELECT commitment FROM scheduler.final) AS commitment,
    (SELECT quote_ident(pg_get_userbyid(nspowner)) FROM pg_namespace WHERE nspname = 'scheduler') AS owner,
    ARRAY(
        SELECT quote_ident(rolname) FROM pg_roles JOIN pg_namespace ON rolname = 'arena_' || nspname ORDER BY 1
    ) AS roles,
    ARRAY(SELECT schema_name || '/' || migration_id FROM public._pogo_migration ORDER BY 1) AS migrations;

-- name: setting_names()$
SELECT array_agg(lower(name)) FROM pg_settings;

-- name: is_empty()$
-- A hosted database may come with extensions, and their tables don't count.
SELECT NOT EXISTS (
    SELECT FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace
    WHERE relkind IN ('r', 'p') AND nspname !~ '^(pg_|information_schema$)' AND NOT EXISTS (
        SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = pg_class.oid AND deptype = 'e'
    )
);
