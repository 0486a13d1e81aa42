-- Uploads whose files were removed to keep an account within its storage
-- depends: 0002_uploads

-- migrate: apply
ALTER TABLE submissions
    ADD files_removed boolean NOT NULL DEFAULT false CHECK (status <> 'testing' OR NOT files_removed),
    -- When it last stopped being the active one.
    ADD active_until timestamptz,
    DROP may_be_active;
ALTER TABLE submissions
    ADD may_be_active boolean
        GENERATED ALWAYS AS (status = 'passed' AND (acknowledged OR NOT has_warnings) AND NOT files_removed) STORED,
    ADD CHECK (may_be_active OR NOT active);

-- So that a piece can be read without all that comes before it.
ALTER TABLE bundles ALTER zip SET STORAGE EXTERNAL;

-- migrate: rollback
