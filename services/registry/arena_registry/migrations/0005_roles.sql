-- Assistants. Whoever was staff before is an instructor.
-- depends: 0001_registry

-- migrate: apply
ALTER TABLE accounts ADD assistant boolean NOT NULL DEFAULT false CHECK (staff OR NOT assistant);
ALTER TABLE accounts ADD role text NOT NULL
    GENERATED ALWAYS AS (CASE WHEN assistant THEN 'assistant' WHEN staff THEN 'instructor' ELSE 'student' END) STORED;

-- migrate: rollback
