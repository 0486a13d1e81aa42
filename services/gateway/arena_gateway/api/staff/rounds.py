from arena_gateway.api.staff.operations import ASSISTANT, INSTRUCTOR, operation

ROUND = "/rounds/{id}"

LIST_ROUNDS = operation("GET", "/rounds", "Rounds.ListRounds", ASSISTANT, "Rounds, newest first.")
PREVIEW_LEAGUE = operation(
    "GET", "/rounds/preview", "Rounds.PreviewLeague", ASSISTANT, "Who would enter a league round now."
)
ESTIMATE_ROUND = operation(
    "POST",
    "/rounds/estimate",
    "Rounds.EstimateRound",
    ASSISTANT,
    "What a round of these entrants would cost.",
)
START_LEAGUE = operation(
    "POST", "/rounds", "Rounds.StartLeague", INSTRUCTOR, "Start a league round or a dry run."
)
INSPECT_ROUND = operation(
    "GET", ROUND, "Rounds.InspectRound", ASSISTANT, "A round with its heats, faults and re-runs."
)
READ_OUTPUT = operation(
    "GET",
    f"{ROUND}/stderr",
    "Rounds.ReadOutput",
    ASSISTANT,
    "What an agent wrote. In the final, for instructors until the reveal.",
)
PUBLISH_ROUND = operation(
    "POST", f"{ROUND}/publish", "Rounds.PublishRound", INSTRUCTOR, "Publish a finished league round."
)
CANCEL_ROUND = operation(
    "POST", f"{ROUND}/cancel", "Rounds.CancelRound", INSTRUCTOR, "Stop a round for good."
)
RESUME_ROUND = operation(
    "POST", f"{ROUND}/resume", "Rounds.ResumeRound", INSTRUCTOR, "Go on with a round that halted."
)
RERUN = operation(
    "POST", f"{ROUND}/rerun", "Rounds.Rerun", INSTRUCTOR, "Play a scored run, or one entrant's faults, again."
)
ACCEPT_SANDBOX = operation(
    "POST",
    f"{ROUND}/accept-sandbox",
    "Rounds.AcceptSandbox",
    INSTRUCTOR,
    "Let a round go on in other sandboxes.",
)
ACCEPT_SPEED = operation(
    "POST", f"{ROUND}/accept-speed", "Rounds.AcceptSpeed", INSTRUCTOR, "Let a round go on at another speed."
)
LIST_WORKERS = operation(
    "GET", "/workers", "Rounds.ListWorkers", ASSISTANT, "The workers, with their speed and load."
)
