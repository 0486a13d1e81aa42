-- A final that was published before matches needed a look needs none afterwards
-- depends: 0001_scheduler

-- migrate: apply
CREATE TABLE finals_without_looks (
    round_id integer PRIMARY KEY REFERENCES rounds
);
INSERT INTO finals_without_looks SELECT id FROM rounds WHERE tier = 'final' AND published_at IS NOT NULL;

-- migrate: rollback
