"""How the rounds commands print their replies."""

from arena_cli.output import print_gauntlet, print_score, print_standings, print_table, say
from arena_common.agent_text import TrialOutput
from arena_proto.v1.scheduler_pb2 import Round, RoundDetail, RoundList, StoredGame


def show_list(reply: RoundList) -> None:
    rows = ([each.id, _kind(each), each.started_by, _state(each)] for each in reply.rounds)
    print_table([">Id", "Kind", "Started by", "State"], rows)


def show_round(state: Round) -> None:
    tier = "" if state.tier in ("final", state.kind) else f", {state.tier}"
    print(f"Round {state.id} ({_kind(state)}{tier}): {_state(state)}.")
    if state.HasField("rerun_id"):
        print(f"Staff ran it again as round {state.rerun_id}; this result stays on record.")
    if state.status == "halted":
        print(
            f"Fix the error that `arena admin rounds show {state.id}` gives, "
            f"then run `arena admin rounds resume {state.id}`."
        )
    if state.HasField("sandbox_wait"):
        print(state.sandbox_wait)
    if state.HasField("worker_wait"):
        print(state.worker_wait)
    if state.standings:
        if state.is_rerun:
            print(f"The standings before it; `arena admin rounds show {state.rerun_of}` has the new ones.")
        print_standings(state.standings)
    if state.HasField("score"):
        print_score(state.score)
    if state.HasField("gauntlet"):
        print()
        print_gauntlet(state.gauntlet)


def show_detail(detail: RoundDetail) -> None:
    show_round(detail.round)
    if detail.round.HasField("sandbox"):
        print(f"Sandboxes: {detail.round.sandbox}.")
    for heat in detail.heats:
        if heat.errors:
            print(f"Errors of the arena's own in {heat.environment}: {heat.errors}.")
        if heat.HasField("last_error"):
            print(f"Last error in {heat.environment}: {heat.last_error}")
    if detail.faults:
        print(f"\nFaults (`arena admin rounds stderr {detail.round.id} HANDLE --environment ID` says more):")
        print_table(
            ["Entrant", "Environment", "Fault", "When"],
            (
                [
                    each.handle,
                    each.environment,
                    each.kind,
                    f"{'after' if each.after_trial else 'in'} the trial",
                ]
                for each in detail.faults
            ),
        )
    _show_timing(detail)
    for each in detail.forfeits:
        print(f"{each.handle} lost its two games with a new entry in {each.environment}, by {each.kind}.")
    for rerun in detail.reruns:
        print(
            f"\nRe-run {rerun.id} of {rerun.handle}, by {rerun.actor} at {rerun.at.ToJsonString():.19}Z, "
            f"{rerun.status}: {rerun.reason}"
        )
        if rerun.HasField("old_standing"):
            old = rerun.old_standing
            print(f"Before it: rank {old.rank}, {old.points:.1f} points, SAE {old.sae:.3f}.")
        if not rerun.heats[0].old_fault:
            print("It plays a new entry in every environment.")
            continue
        print_table(
            ["Environment", "Old fault", "Result"],
            ([heat.environment, heat.old_fault, _outcome(rerun, heat)] for heat in rerun.heats),
        )


def _show_timing(detail: RoundDetail) -> None:
    if detail.HasField("machine"):
        machine = detail.machine
        print(
            f"\nThe machine: {machine.excused_seconds:,.1f} s that others took was left off agents' clocks. "
            f"A core ran slowly in {machine.disturbed_trainings} of {machine.trainings} trainings, at worst "
            f"taking {machine.worst_slowdown:.2f} times as long as usual. Played again: {machine.replays}."
        )
    if detail.time_losses:
        entrant = "" if detail.round.is_run else " --entrant HANDLE --reason TEXT"
        print(f"\nLost on time (`arena admin rounds rerun {detail.round.id}{entrant}` plays these again):")
        print_table(
            ["Entrant", "Environment", "Loss", ">Count", ">Slowdown", "Machine"],
            (
                [
                    *(each.handle, each.environment, each.kind, each.count),
                    f"{each.slowdown:.2f}" if each.HasField("slowdown") else "",
                    "disturbed"
                    if each.disturbed
                    else "steady"
                    if each.HasField("slowdown")
                    else "not measured",
                ]
                for each in detail.time_losses
            ),
        )


def show_output(trial: TrialOutput) -> None:
    print(f"{trial.handle} in {trial.environment}: {trial.fault or 'no fault'}.")
    for sandbox in trial.sandboxes:
        if sandbox.exception:
            print(f"Exception: {sandbox.exception}")
        print(f"Stderr, with {sandbox.dropped_bytes:,} bytes dropped:")
        print(sandbox.stderr.removesuffix("\n") or "(nothing)")
    if others := [each for each in trial.environments if each != trial.environment]:
        say(f"There is more with --environment: {', '.join(others)}.")


def show_games(games: list[StoredGame]) -> None:
    for stored in games:
        sides, game = f"{stored.black or '(random)'} v {stored.white or '(random)'}", stored.game
        result = {1: "black won", -1: "white won", 0: "draw"}[game.winner]
        print(f"{stored.environment}  {sides}  {game.black_discs}-{game.white_discs}  {result}")


def _outcome(rerun: RoundDetail.Rerun, heat: RoundDetail.RerunHeat) -> str:
    if heat.replaced:
        return f"replaced: {heat.new_fault or 'no fault'}"
    return "the old one stands" + (": someone faulted in the re-run" if rerun.status == "finished" else "")


def _kind(state: Round) -> str:
    if state.HasField("rerun_of") and (state.is_run or state.is_rerun):
        return f"re-run of {state.rerun_of}"
    if state.tier == "final":
        return "final"
    return "dry run" if state.dry_run else state.kind


def _state(state: Round) -> str:
    if state.status != "finished":
        status = "waiting for its sandboxes" if state.HasField("sandbox_wait") else state.status
        wait = ", waiting for a worker" if state.HasField("worker_wait") else ""
        return f"{status}, {state.progress.trials_done} of {state.progress.trials} trials played{wait}"
    if state.has_standings and not state.dry_run:
        return "finished and published" if state.published else "finished, not published"
    return "finished"
