-- Notes on uploads, questions to their owners, and earlier terms' entries to compare with
-- depends: 0004_similarity

-- migrate: apply
-- Only staff see a note. The upload's owner also sees a question, and writes the answer.
CREATE TABLE review_notes (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    submission_id integer NOT NULL REFERENCES submissions,
    kind text NOT NULL CHECK (kind IN ('note', 'question', 'answer')),
    author text NOT NULL,
    text text NOT NULL,
    at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX notes_by_upload ON review_notes (submission_id);

ALTER TABLE submissions ADD needs_answer boolean NOT NULL DEFAULT false CHECK (read_by IS NULL OR NOT needs_answer);

-- A name is a term's and a submission's id there, such as "fall-2026-17". It is never a handle.
CREATE TABLE earlier_entries (
    name text PRIMARY KEY CHECK (name ~ '^[a-z][a-z0-9-]*$'),
    zip bytea NOT NULL,
    -- As in `skeletons`.
    method text,
    skeleton text
);

-- migrate: rollback
