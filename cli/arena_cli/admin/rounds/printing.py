"""How the rounds commands print their replies."""

from arena_cli.admin.session import Fields
from arena_cli.output import print_gauntlet, print_score, print_standings, print_table, say


def show_list(reply: Fields) -> None:
    rows = ([each["id"], _kind(each), each["started_by"], _state(each)] for each in reply["rounds"])
    print_table([">Id", "Kind", "Started by", "State"], rows)


def show_round(state: Fields) -> None:
    tier = "" if state["kind"] == "rerun" or state["tier"] == "final" else f", {state['tier']}"
    print(f"Round {state['id']} ({_kind(state)}{tier}): {_state(state)}.")
    if "rerun_id" in state:
        print(f"Staff ran it again as round {state['rerun_id']}; this result stays on record.")
    if state["status"] == "halted":
        print(
            f"Fix the error that `arena admin rounds show {state['id']}` gives, "
            f"then run `arena admin rounds resume {state['id']}`."
        )
    if "sandbox_wait" in state:
        print(state["sandbox_wait"])
    if state["standings"]:
        if state["kind"] == "rerun":
            print(f"The standings before it; `arena admin rounds show {state['rerun_of']}` has the new ones.")
        print_standings(state["standings"])
    if "score" in state:
        print_score(state["score"])
    if "gauntlet" in state:
        print()
        print_gauntlet(state["gauntlet"])


def show_detail(detail: Fields) -> None:
    show_round(detail)
    if "sandbox" in detail:
        print(f"Sandboxes: {detail['sandbox']}.")
    for heat in detail["heats"]:
        if heat["errors"]:
            print(f"Errors of the arena's own in {heat['environment']}: {heat['errors']}.")
        if "last_error" in heat:
            print(f"Last error in {heat['environment']}: {heat['last_error']}")
    if detail["faults"]:
        print(f"\nFaults (`arena admin rounds stderr {detail['id']} HANDLE --environment ID` says more):")
        print_table(
            ["Entrant", "Environment", "Fault", "When"],
            (
                [
                    each["handle"],
                    each["environment"],
                    each["kind"],
                    "after the trial" if each["after_trial"] else "in the trial",
                ]
                for each in detail["faults"]
            ),
        )
    _show_timing(detail)
    for each in detail["forfeits"]:
        print("{handle} lost its two games with a new entry in {environment}, by {kind}.".format_map(each))
    for rerun in detail["reruns"]:
        print("\nRe-run {id} of {handle}, by {actor} at {at:.19}Z, {status}: {reason}".format(**rerun))
        if old := rerun.get("old_standing"):
            print("Before it: rank {rank}, {points:.1f} points, SAE {sae:.3f}.".format(**old))
        if not rerun["heats"][0]["old_fault"]:
            print("It plays a new entry in every environment.")
            continue
        print_table(
            ["Environment", "Old fault", "Result"],
            ([heat["environment"], heat["old_fault"], _outcome(rerun, heat)] for heat in rerun["heats"]),
        )


def _show_timing(detail: Fields) -> None:
    if machine := detail.get("machine"):
        print(
            "\nThe machine: {excused_seconds:,.1f} s that others took was left off agents' clocks. "
            "A core ran slowly in {disturbed_trainings} of {trainings} trainings, at worst taking "
            "{worst_slowdown:.2f} times as long as usual. Played again: {replays}.".format_map(machine)
        )
    if detail["time_losses"]:
        entrant = "" if detail["kind"] == "scored" else " --entrant HANDLE --reason TEXT"
        print(f"\nLost on time (`arena admin rounds rerun {detail['id']}{entrant}` plays these again):")
        print_table(
            ["Entrant", "Environment", "Loss", ">Count", ">Slowdown", "Machine"],
            (
                [
                    *(each[name] for name in ("handle", "environment", "kind", "count")),
                    f"{each['slowdown']:.2f}" if "slowdown" in each else "",
                    "disturbed" if each["disturbed"] else "steady" if "slowdown" in each else "not measured",
                ]
                for each in detail["time_losses"]
            ),
        )


def show_output(trial: Fields) -> None:
    print(f"{trial['handle']} in {trial['environment']}: {trial['fault'] or 'no fault'}.")
    for sandbox in trial["sandboxes"]:
        if sandbox["exception"]:
            print(f"Exception: {sandbox['exception']}")
        print(f"Stderr, with {sandbox['dropped_bytes']:,} bytes dropped:")
        print(sandbox["stderr"].removesuffix("\n") or "(nothing)")
    if others := [each for each in trial["environments"] if each != trial["environment"]]:
        say(f"There is more with --environment: {', '.join(others)}.")


def _outcome(rerun: Fields, heat: Fields) -> str:
    if heat["replaced"]:
        return f"replaced: {heat.get('new_fault', 'no fault')}"
    return "the old one stands" + (": someone faulted in the re-run" if rerun["status"] == "finished" else "")


def _kind(state: Fields) -> str:
    if "rerun_of" in state:
        return f"re-run of {state['rerun_of']}"
    if state["tier"] == "final":
        return "final"
    return "dry run" if state["dry_run"] else state["kind"]


def _state(state: Fields) -> str:
    if state["status"] != "finished":
        status = "waiting for its sandboxes" if "sandbox_wait" in state else state["status"]
        return "{status}, {trials_done} of {trials} trials played".format(status=status, **state["progress"])
    if state["kind"] == "league" and not state["dry_run"]:
        return "finished and published" if state["published"] else "finished, not published"
    return "finished"
