"""What the kit's README tells students, held against the arena's own numbers and rules."""

import pytest

from arena_client.limits import Limits
from arena_client.play.faults import FAULT_KINDS
from tests.support.agents import ROOT


def section(page, heading):
    text = (ROOT / page).read_text(encoding="utf-8")
    return " ".join(text.partition(f"\n## {heading}\n")[2].partition("\n## ")[0].split())


def test_its_limits_are_the_defaults_and_it_names_every_fault():
    limits = Limits()
    expected = [
        f"plays {limits.budget:,} games",
        f"| {limits.act_soft_seconds:g} s | an illegal move",
        f"| {limits.call_hard_seconds:g} s; {limits.start_seconds:g} s |",
        f"| {limits.trial_seconds:g} s | the fault `clock_exhausted`",
        *(f"{1000 * limits.pace(cells):.1f} ms on {side}" for cells, side in ((64, "8"), (120, "12"))),
        f"| {limits.pairing_seconds:g} s | you lose",
        f"| {limits.memory_mib} MiB |",
        f"| 1; {limits.processes}; {limits.tmp_mib} MiB |",
        f"| {limits.upload_mib} MiB ({limits.unpacked_mib} unpacked), {limits.upload_files:,} files, ",
        f"{limits.source_mib} MiB for a `.py`",
        *(f"`{kind}`" for kind in FAULT_KINDS),
    ]
    text = section("kit/README.md", "How you are scored")
    assert [words for words in expected if words not in text] == []


@pytest.mark.parametrize("page", ["kit/README.md", "docs/student/rules.md"])
def test_it_and_the_rules_page_give_every_rule_of_conduct(page):
    allowed = ["your own model of the game", "priors", "a ladder board's K", "which tier", "an outside model"]
    forbidden = ["isqualifie", "someone else's entry", "attacking the arena", "illegally in order to pass"]
    others = ["clock", "revoke", "network", "account", "every entry", "can't open"]
    text = section(page, "Conduct")
    assert [words for words in allowed + forbidden + others if words not in text] == []
