-- Which kind of id a student has, which handles people chose for themselves, and the links that staff decide
-- depends: 0001_registry

-- migrate: apply
ALTER TABLE roster
    ADD COLUMN canvas_id text NOT NULL DEFAULT '',
    -- What `student_id` is. Empty for the school's own id.
    ADD COLUMN id_kind text NOT NULL DEFAULT '' CHECK (id_kind IN ('', 'canvas_id', 'moodle_id', 'username', 'email'));

-- Its owner chose its handle, which therefore says nothing about who they are.
ALTER TABLE accounts ADD COLUMN signed_up boolean NOT NULL DEFAULT false;
UPDATE accounts SET signed_up = true WHERE handle IN (
    SELECT details ->> 'handle' FROM public.audit_log WHERE action = 'account.add' AND details ->> 'github_id' IS NOT NULL
);

-- What staff have said with `roster link` and `roster unlink`. It outlasts the student's row, in case they return.
CREATE TABLE link_decisions (
    student_id text,
    account text REFERENCES accounts,
    linked boolean NOT NULL,
    PRIMARY KEY (student_id, account)
);
CREATE UNIQUE INDEX one_decided_account ON link_decisions (student_id) WHERE linked;
CREATE UNIQUE INDEX one_decided_student ON link_decisions (account) WHERE linked;

-- Nobody has vouched for a pending account that holds a row by its handle alone, and it has no uploads to lose.
WITH unlinked AS (
    UPDATE roster SET account = NULL FROM accounts
    WHERE accounts.handle = roster.account AND signed_up AND status = 'pending'
        AND lower(roster.handle) = lower(accounts.handle)
        AND lower(roster.github_login) IS DISTINCT FROM lower(accounts.github_login)
    RETURNING student_id, accounts.handle
)
INSERT INTO public.audit_log (actor, action, details)
SELECT '(upgrade)', 'roster.unlink', to_jsonb(unlinked) FROM unlinked;

-- migrate: rollback
