-- Tiers, rounds and their results
-- depends:

-- migrate: apply
CREATE TABLE environments (
    id text PRIMARY KEY,
    -- 'practice', 'ladder', 'final', 'hidden', or the name of one that staff made.
    tier text NOT NULL,
    position integer NOT NULL,
    definition json NOT NULL
);
-- There is a hidden set for each dry run or match that asks for one.
CREATE UNIQUE INDEX one_set_a_tier ON environments (tier, position) WHERE tier <> 'hidden';

-- Until the reveal, only envd has the final's environments.
CREATE TABLE final (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    commitment text NOT NULL,
    environment_ids text[] NOT NULL,
    mover_key bytea NOT NULL,
    drawn_at timestamptz NOT NULL DEFAULT now(),
    sae_weight double precision,
    games_hash text,
    sealed_file bytea,
    revealed_at timestamptz
);

CREATE TABLE disqualified (
    handle text PRIMARY KEY
);

-- What a worker's sandboxes give, for the rules page.
CREATE TABLE runtime (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    description json NOT NULL
);

CREATE TABLE rounds (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    kind text NOT NULL CHECK (kind IN ('scored', 'league', 'rerun', 'playoff', 'challenge', 'friendly')),
    -- An entrant's re-run has the tier 'rerun', so that only the final itself has 'final'.
    -- A gauntlet is a scored run with the tier 'gauntlet'. A playoff, a challenge and a friendly have 'match'.
    tier text NOT NULL,
    dry_run boolean NOT NULL DEFAULT false,
    -- The scored run that this one repeats, or the league round whose faulted heats it does.
    rerun_of integer REFERENCES rounds,
    status text NOT NULL DEFAULT 'queued'
        CHECK (status IN ('queued', 'running', 'halted', 'finished', 'failed', 'cancelled')),
    started_by text NOT NULL,
    limits json NOT NULL,
    mover_key bytea NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    finished_at timestamptz,
    published_at timestamptz,
    live boolean GENERATED ALWAYS AS (status IN ('queued', 'running')) STORED,
    CHECK (published_at IS NULL OR (kind = 'league' AND status = 'finished')),
    CONSTRAINT a_dry_run_is_never_published CHECK (NOT dry_run OR published_at IS NULL),
    CONSTRAINT only_a_dry_run_is_hidden CHECK (tier <> 'hidden' OR dry_run),
    CONSTRAINT the_final_only_halts CHECK (tier <> 'final' OR status NOT IN ('failed', 'cancelled'))
);
CREATE UNIQUE INDEX one_final ON rounds (tier) WHERE tier = 'final';
REVOKE DELETE ON rounds, final FROM arena_scheduler;
CREATE UNIQUE INDEX one_live_run ON rounds (started_by) WHERE kind = 'scored' AND live;
CREATE UNIQUE INDEX one_rerun_of_a_run ON rounds (rerun_of) WHERE kind = 'scored';
CREATE UNIQUE INDEX one_open_rerun ON rounds (rerun_of) WHERE kind = 'rerun' AND finished_at IS NULL;
CREATE INDEX runs_by_student ON rounds (started_by, created_at) WHERE kind = 'scored';

CREATE TABLE entrants (
    round_id integer REFERENCES rounds,
    handle text,
    submission_id integer NOT NULL,
    PRIMARY KEY (round_id, handle)
);

CREATE TABLE heats (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    round_id integer NOT NULL REFERENCES rounds,
    position integer NOT NULL,
    environment_id text NOT NULL,
    -- An idle heat is a match's that waits for a person. It has no job and no sandbox.
    status text NOT NULL DEFAULT 'waiting' CHECK (status IN ('waiting', 'running', 'idle', 'done')),
    attempt integer NOT NULL DEFAULT 0,
    errors integer NOT NULL DEFAULT 0,
    UNIQUE (round_id, position)
);

CREATE DOMAIN fault AS text
    CHECK (VALUE IN ('load_error', 'crash', 'call_timeout', 'clock_exhausted', 'out_of_memory', 'protocol_error'));

CREATE TABLE trials (
    heat_id integer REFERENCES heats,
    handle text,
    curve json NOT NULL,
    fault fault,
    -- One that came after the trial: it costs the heat's games and leaves the SAE.
    league_fault fault,
    moves integer NOT NULL,
    illegal json NOT NULL,
    play_seconds double precision NOT NULL,
    clock_seconds double precision NOT NULL,
    -- These two are known when the sandbox ends, so in a league round they include its games.
    cpu_seconds double precision,
    peak_memory_bytes bigint,
    PRIMARY KEY (heat_id, handle)
);

-- What an agent wrote. It is apart from the trials because no student may ever be sent it.
CREATE TABLE agent_output (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    heat_id integer NOT NULL,
    handle text NOT NULL,
    fault_detail text,
    stderr_head bytea NOT NULL,
    stderr_dropped_bytes bigint NOT NULL,
    stderr_tail bytea NOT NULL,
    FOREIGN KEY (heat_id, handle) REFERENCES trials
);
CREATE INDEX output_by_trial ON agent_output (heat_id, handle);

-- A side with no handle is the random mover, and only its games have a checkpoint.
CREATE TABLE games (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    heat_id integer NOT NULL REFERENCES heats,
    black text,
    white text,
    checkpoint smallint,
    number smallint NOT NULL,
    actions smallint[] NOT NULL,
    black_discs smallint NOT NULL,
    white_discs smallint NOT NULL,
    winner smallint NOT NULL CHECK (winner BETWEEN -1 AND 1),
    ending text NOT NULL CHECK (ending IN ('played_out', 'illegal_moves', 'out_of_time')),
    black_illegal smallint NOT NULL,
    white_illegal smallint NOT NULL,
    black_seconds real NOT NULL,
    white_seconds real NOT NULL,
    CHECK (num_nulls(black, white, checkpoint) = 1)
);
CREATE UNIQUE INDEX one_league_game ON games (heat_id, black, white) WHERE checkpoint IS NULL;
CREATE UNIQUE INDEX one_evaluation_game ON games (heat_id, coalesce(black, white), checkpoint, number)
    WHERE checkpoint IS NOT NULL;
CREATE INDEX games_by_heat ON games (heat_id, id);

-- Those that the next gauntlet plays. It is closed while there are none.
CREATE TABLE gauntlet_environments (
    position integer PRIMARY KEY,
    environment_id text NOT NULL UNIQUE REFERENCES environments
);

CREATE TABLE gauntlet_matches (
    heat_id integer PRIMARY KEY REFERENCES heats,
    -- [wins, draws, losses] for each match, in the order of play.
    records json NOT NULL
);

-- Boards that people play in the browser. They belong to whoever has the secret.
CREATE TABLE mysteries (
    secret text PRIMARY KEY,
    state json NOT NULL,
    touched_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX mysteries_by_age ON mysteries (touched_at);

-- Agents that staff have opened for people to play.
CREATE TABLE opponents (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    handle text NOT NULL,
    submission_id integer NOT NULL UNIQUE,
    playoff_id integer REFERENCES rounds,
    environment_ids text[] NOT NULL,
    time_control text NOT NULL
);

-- What a round needs besides, if its games are played a turn at a time.
CREATE TABLE matches (
    round_id integer PRIMARY KEY REFERENCES rounds,
    time_control text NOT NULL,
    k_is_told boolean NOT NULL,
    -- The best-rated first.
    agents text[] NOT NULL,
    -- A challenge's person and backups, as they were named, and the one of them who is playing now.
    people text[] NOT NULL,
    person text CHECK (person IS NULL OR person = ANY(people)),
    -- The one that a challenge's agent won.
    playoff_id integer REFERENCES rounds
);

-- A side with no handle is the person's.
CREATE TABLE match_games (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    round_id integer NOT NULL REFERENCES matches,
    heat_id integer NOT NULL REFERENCES heats,
    number integer NOT NULL,
    black text,
    white text,
    person text,
    -- A scheduled game waits for its person, and a ready one for its agents. A void one has been replaced.
    status text NOT NULL CHECK (status IN ('scheduled', 'ready', 'playing', 'over', 'void')),
    -- [colour, action, seconds] for each.
    turns json NOT NULL DEFAULT '[]',
    ending text,
    winner smallint NOT NULL DEFAULT 0 CHECK (winner BETWEEN -1 AND 1),
    -- These four follow from the turns, and spare a reader from replaying every game.
    mover smallint NOT NULL DEFAULT 0,
    moves integer NOT NULL DEFAULT 0,
    black_seconds double precision NOT NULL DEFAULT 0,
    white_seconds double precision NOT NULL DEFAULT 0,
    awaits_an_agent boolean GENERATED ALWAYS AS (
        status = 'ready' OR status = 'playing' AND CASE mover WHEN 1 THEN black ELSE white END IS NOT NULL
    ) STORED,
    started_at timestamptz,
    -- The mover's clock runs from here.
    changed_at timestamptz NOT NULL DEFAULT now(),
    -- Nobody, where the arena lost a sandbox.
    voided_by text,
    void_reason text,
    CHECK (num_nulls(black, white, person) = 1),
    CHECK (status = 'void' OR (status = 'over') = (ending IS NOT NULL))
);
CREATE UNIQUE INDEX one_game_counts ON match_games (round_id, number) WHERE status <> 'void';
CREATE INDEX match_games_by_heat ON match_games (heat_id);
CREATE INDEX match_games_by_round ON match_games (round_id);
REVOKE DELETE ON match_games FROM arena_scheduler;

-- Worked out from the trials and games when a league round finishes.
CREATE TABLE standings (
    round_id integer,
    handle text,
    rank integer NOT NULL,
    points double precision NOT NULL,
    wins integer NOT NULL,
    draws integer NOT NULL,
    losses integer NOT NULL,
    sae double precision NOT NULL,
    zero_shot double precision NOT NULL,
    illegal_moves integer NOT NULL,
    faults json NOT NULL,
    sae_low double precision NOT NULL,
    sae_high double precision NOT NULL,
    curve json NOT NULL,
    -- [wins, draws, losses] by opponent.
    head_to_head json NOT NULL,
    PRIMARY KEY (round_id, handle),
    FOREIGN KEY (round_id, handle) REFERENCES entrants
);

-- Stored with the standings, and apart from them because a round's environments may be secret.
CREATE TABLE heat_results (
    heat_id integer,
    handle text,
    sae double precision NOT NULL,
    wins integer NOT NULL,
    draws integer NOT NULL,
    losses integer NOT NULL,
    PRIMARY KEY (heat_id, handle),
    FOREIGN KEY (heat_id, handle) REFERENCES trials
);

-- Each heat that staff had an entrant play again. That is done in a round of its own, `rerun_id`. When it finishes,
-- the new results change places with the old, so from then on it holds the old trials, games, output and standings.
CREATE TABLE reruns (
    rerun_id integer REFERENCES rounds,
    round_id integer NOT NULL REFERENCES rounds,
    handle text NOT NULL,
    heat_id integer REFERENCES heats,
    old_fault fault NOT NULL,
    actor text NOT NULL,
    reason text NOT NULL,
    at timestamptz NOT NULL DEFAULT now(),
    -- False while the old result stands: the re-run is live or was cancelled, or an opponent faulted in it.
    replaced boolean NOT NULL DEFAULT false,
    new_fault fault,
    PRIMARY KEY (rerun_id, heat_id)
);
CREATE INDEX reruns_by_round ON reruns (round_id);
REVOKE DELETE ON reruns FROM arena_scheduler;

-- `twin_id` is the re-run's own heat in the same environment.
CREATE VIEW rerun_heats AS
SELECT reruns.*, twin.id AS twin_id, twin.environment_id AS environment
FROM reruns
JOIN heats AS original ON original.id = heat_id
JOIN heats AS twin ON (twin.round_id, twin.position) = (rerun_id, original.position);

CREATE VIEW described_rounds AS
SELECT rounds.*, progress.*, run.*
FROM rounds
CROSS JOIN LATERAL (
    SELECT count(*) AS heats,
           count(*) FILTER (WHERE heats.status = 'done') AS heats_done,
           count(*) * (SELECT count(*) FROM entrants WHERE round_id = rounds.id) AS trials,
           CAST(sum((SELECT count(*) FROM trials WHERE heat_id = heats.id)) AS bigint) AS trials_done
    FROM heats WHERE round_id = rounds.id
) AS progress
LEFT JOIN LATERAL (
    SELECT submission_id,
           CASE WHEN rounds.status = 'queued' THEN (
               SELECT count(*) FROM rounds AS other WHERE other.kind = 'scored' AND other.live AND other.id <= rounds.id
           ) END AS queue_place,
           (
               SELECT max(other.id) FROM rounds AS other
               WHERE other.kind = 'scored' AND other.status = 'finished' AND other.tier = 'ladder' AND rounds.tier = 'ladder'
                   AND other.started_by = rounds.started_by AND other.id < rounds.id
           ) AS previous_id,
           (SELECT id FROM rounds AS other WHERE other.kind = 'scored' AND other.rerun_of = rounds.id) AS rerun_id
    FROM entrants WHERE round_id = rounds.id AND rounds.kind = 'scored'
) AS run ON true;

-- The final's record: one gzip file, cut into pieces. It is written once, when its hash is published.
CREATE TABLE record_pieces (
    number integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    data bytea NOT NULL
);
ALTER TABLE record_pieces ALTER data SET STORAGE EXTERNAL;
REVOKE UPDATE, DELETE ON record_pieces FROM arena_scheduler;

-- migrate: rollback
