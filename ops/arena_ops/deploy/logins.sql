-- name: login_statements(role, password)$
SELECT format(
    'ALTER ROLE %1$I LOGIN PASSWORD %2$L; GRANT SELECT ON public._pogo_migration TO %1$I',
    CAST(:role AS text), CAST(:password AS text)
);

-- name: applied_migrations()$
SELECT array_agg(schema_name || '/' || migration_id) FROM public._pogo_migration;
