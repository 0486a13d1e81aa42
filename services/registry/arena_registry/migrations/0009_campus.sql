-- Signing in through the campus, invitations, and the course that grades are sent to
-- depends: 0008_erasure

-- migrate: apply
ALTER TABLE roster
    ADD lti_id text NOT NULL DEFAULT '',
    DROP CONSTRAINT roster_id_kind_check,
    ADD CHECK (id_kind IN ('', 'canvas_id', 'moodle_id', 'lti_id', 'username', 'email'));
CREATE UNIQUE INDEX one_student_an_lti_id ON roster (lti_id) WHERE lti_id <> '';

CREATE TABLE campus_users (
    issuer text,
    subject text,
    way text CHECK (way IN ('lti', 'oidc')),
    handle text NOT NULL REFERENCES accounts,
    -- What the provider vouched for at the last sign-in, each as field:value.
    vouched text[] NOT NULL,
    -- The role in the course that was last applied to the account.
    role text NOT NULL,
    PRIMARY KEY (way, issuer, subject),
    UNIQUE (handle, way, issuer)
);
-- Both sum up campus_users, so that reading an account needs no join.
ALTER TABLE accounts ADD campus_ways text[] NOT NULL DEFAULT '{}', ADD vouched text[] NOT NULL DEFAULT '{}';

-- A ticket is now a GitHub user's, a campus user's, or an invitation to a row of the roster.
ALTER TABLE tickets
    ALTER github_id DROP NOT NULL,
    ALTER github_login DROP NOT NULL,
    ADD campus_user json,
    ADD student_id text,
    ADD CHECK (num_nonnulls(github_id, campus_user, student_id) = 1);

-- Nonces that have been used, and the one-time steps of connecting a course.
CREATE TABLE campus_codes (
    kind text CHECK (kind IN ('nonce', 'registration', 'course')),
    secret_sha256 bytea,
    details text NOT NULL,
    expires_at timestamptz NOT NULL,
    PRIMARY KEY (kind, secret_sha256)
);

-- It outlasts a registration, since an LMS may keep the public half.
CREATE TABLE lti_key (
    is_the_one boolean PRIMARY KEY DEFAULT true CHECK (is_the_one),
    private_key text NOT NULL
);

-- The first three texts are messages of lti.proto, as JSON.
CREATE TABLE lti_setup (
    is_the_one boolean PRIMARY KEY DEFAULT true CHECK (is_the_one),
    platform text NOT NULL,
    course text,
    destination text NOT NULL DEFAULT '{}',
    sending integer NOT NULL DEFAULT 0,
    sending_until timestamptz,
    problem text NOT NULL DEFAULT ''
);

CREATE TABLE lti_deliveries (
    column_url text,
    lti_id text,
    score text NOT NULL,
    comment text NOT NULL,
    stamp timestamptz NOT NULL,
    accepted boolean NOT NULL,
    refusal text NOT NULL,
    PRIMARY KEY (column_url, lti_id)
);

-- migrate: rollback
