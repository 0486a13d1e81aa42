-- Accounts, their credentials and their submissions
-- depends:

-- migrate: apply
CREATE TABLE accounts (
    handle text PRIMARY KEY,
    status text NOT NULL CHECK (status IN ('pending', 'approved', 'suspended', 'disqualified')),
    -- What a disqualified account goes back to if it is reinstated.
    status_before text CHECK ((status_before IS NOT NULL) = (status = 'disqualified')),
    staff boolean NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    github_id bigint UNIQUE,
    -- Not unique: a login can be given up, and claimed by someone else.
    github_login text,
    CHECK ((github_id IS NULL) = (github_login IS NULL))
);
CREATE UNIQUE INDEX handles_ignore_case ON accounts (lower(handle));

CREATE TABLE roster (
    student_id text PRIMARY KEY CHECK (student_id <> ''),
    position integer NOT NULL,
    name text NOT NULL,
    email text NOT NULL,
    username text NOT NULL,
    section text NOT NULL,
    -- As the file has them. They find the account, and from then on only `account` counts.
    handle text NOT NULL,
    github_login text NOT NULL,
    account text UNIQUE REFERENCES accounts
);

CREATE TABLE credentials (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    secret_sha256 bytea NOT NULL UNIQUE,
    kind text NOT NULL CHECK (kind IN ('token', 'session', 'link')),
    handle text NOT NULL REFERENCES accounts,
    created_at timestamptz NOT NULL DEFAULT now(),
    expires_at timestamptz,
    name text CHECK ((name IS NOT NULL) = (kind = 'token')),
    last_used_at timestamptz
);
CREATE INDEX credentials_by_handle ON credentials (handle, id);

-- GitHub users who are choosing a handle.
CREATE TABLE tickets (
    secret_sha256 bytea PRIMARY KEY,
    github_id bigint NOT NULL,
    github_login text NOT NULL,
    expires_at timestamptz NOT NULL
);

CREATE TABLE submissions (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    handle text NOT NULL REFERENCES accounts,
    filename text NOT NULL,
    entry text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    findings json NOT NULL,
    has_warnings boolean NOT NULL,
    acknowledged boolean NOT NULL DEFAULT false,
    read_by text REFERENCES accounts,
    status text NOT NULL DEFAULT 'testing' CHECK (status IN ('testing', 'passed', 'failed')),
    smoke json,
    smoke_attempt integer NOT NULL DEFAULT 0,
    smoke_errors integer NOT NULL DEFAULT 0,
    may_be_active boolean GENERATED ALWAYS AS (status = 'passed' AND (acknowledged OR NOT has_warnings)) STORED,
    active boolean NOT NULL DEFAULT false,
    CHECK (may_be_active OR NOT active)
);
CREATE UNIQUE INDEX one_active_submission ON submissions (handle) WHERE active;
CREATE INDEX submissions_by_handle ON submissions (handle, id);
CREATE INDEX submissions_testing ON submissions (id) WHERE status = 'testing';

-- Apart from the submissions, so that no listing reads the code.
CREATE TABLE bundles (
    submission_id integer PRIMARY KEY REFERENCES submissions,
    zip bytea NOT NULL
);

-- What staff have set while the arena ran.
CREATE TABLE terms (
    name text PRIMARY KEY,
    value json NOT NULL
);

-- Later upload deadlines for single students.
CREATE TABLE extensions (
    handle text PRIMARY KEY REFERENCES accounts,
    last_second timestamptz NOT NULL,
    -- The same second, in the zone that staff named.
    local text NOT NULL
);

-- migrate: rollback
