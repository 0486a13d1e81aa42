-- The comparison of the final's entries, and staff's looks at what it found
-- depends: 0001_registry

-- migrate: apply
-- Kept so that a restart, or one more entry, doesn't tokenise everything again.
CREATE TABLE skeletons (
    submission_id integer PRIMARY KEY REFERENCES submissions,
    -- A hash of all else that the result depends on, such as the tokeniser's version.
    method text NOT NULL,
    skeleton text NOT NULL,
    -- Why the skeleton is not that of the whole upload.
    problem text
);

-- The latest comparison that finished. Its results are in code_matches.
CREATE TABLE comparison (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    method text NOT NULL,
    submission_ids integer[] NOT NULL
);

CREATE TABLE code_matches (
    submission_id integer REFERENCES submissions,
    -- A higher submission id, a reference agent's name, or '' for an upload that was not compared in full.
    other text,
    share double precision NOT NULL,
    other_share double precision NOT NULL,
    shared integer NOT NULL,
    problem text CHECK ((problem IS NOT NULL) = (other = '')),
    PRIMARY KEY (submission_id, other)
);

-- Apart from the matches, so that a look outlasts the comparison that it followed.
CREATE TABLE looks (
    submission_id integer REFERENCES submissions,
    other text,
    looked_by text NOT NULL REFERENCES accounts,
    looked_at timestamptz NOT NULL DEFAULT now(),
    note text NOT NULL,
    PRIMARY KEY (submission_id, other)
);
REVOKE UPDATE, DELETE ON looks FROM arena_registry;

-- migrate: rollback
