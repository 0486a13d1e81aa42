"""What a bundle states that `arena verify` can't check by replaying its games."""

from dataclasses import dataclass, field

from arena_client.play.faults import FaultKind


@dataclass(frozen=True)
class AttestedFault:
    environment: str
    handle: str
    fault: FaultKind
    during: str


@dataclass(frozen=True)
class TimeLoss:
    environment: str
    handle: str
    opponent: str


@dataclass(frozen=True)
class Rerun:
    environment: str
    handle: str
    old_fault: str
    replaced: bool
    new_fault: FaultKind | None


@dataclass(frozen=True)
class EntryChange:
    handle: str
    change: str


@dataclass(frozen=True)
class Forfeit:
    environment: str
    handle: str
    opponent: str
    fault: FaultKind


@dataclass
class Attested:
    """Facts that a verifier has to take on trust."""

    faults: list[AttestedFault] = field(default_factory=list)
    time_losses: list[TimeLoss] = field(default_factory=list)
    reruns: list[Rerun] = field(default_factory=list)
    lost_turns: dict[str, int] = field(default_factory=dict)
    self_play_illegal_moves: dict[str, int] = field(default_factory=dict)
    disqualified: list[str] = field(default_factory=list)
    entry_changes: list[EntryChange] = field(default_factory=list)
    forfeits: list[Forfeit] = field(default_factory=list)

    @property
    def struck_out(self) -> set[str]:
        """Disqualified and withdrawn entrants, who count as never having entered."""
        latest = {each.handle: each.change for each in self.entry_changes}
        return {*self.disqualified, *(handle for handle in latest if latest[handle] == "withdrawn")}
