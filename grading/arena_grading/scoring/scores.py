"""A trial as it is stored, and an agent's score over several. Nothing here holds what an agent wrote."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass

from arena_client.environment import Environment
from arena_client.limits import MIB
from arena_client.play.trial import Checkpoint, Trial, efficiency, mean, sae, win_rates
from arena_client.scoring.standings import Entry
from arena_common.net.messages import to_message
from arena_proto.v1 import game_pb2, sandboxd_pb2
from arena_proto.v1 import scheduler_pb2 as pb


@dataclass(frozen=True)
class TrialResult:
    curve: tuple[Checkpoint, ...]
    fault: str | None
    moves: int
    illegal: dict[str, int]
    play_seconds: float
    clock_seconds: float
    cpu_seconds: float | None = None
    peak_memory_bytes: int | None = None

    @classmethod
    def of(cls, trial: Trial, exit_record: sandboxd_pb2.ExitRecord | None = None) -> "TrialResult":
        usage, fault = trial.usage, trial.fault.kind if trial.fault else None
        result = cls(trial.curve, fault, usage.moves, usage.illegal, trial.play_seconds, usage.seconds)
        if exit_record is None:
            return result
        return dataclasses.replace(
            result, cpu_seconds=exit_record.cpu_seconds, peak_memory_bytes=exit_record.peak_memory_bytes
        )

    @property
    def sae(self) -> float:
        return sae(self.curve, faulted=self.fault is not None)

    @property
    def win_rates(self) -> list[float]:
        return win_rates(self.curve, faulted=self.fault is not None)

    @property
    def illegal_moves(self) -> int:
        return sum(self.illegal.values())

    def entry(self, handle: str, league_fault: str | None) -> Entry:
        return Entry(handle, self.sae, self.win_rates, self.illegal_moves, self.fault or league_fault)


def score(results: Mapping[Environment, TrialResult]) -> pb.Score:
    curve = [mean(rates) for rates in zip(*(result.win_rates for result in results.values()), strict=True)]
    return pb.Score(
        sae=mean([result.sae for result in results.values()]),
        zero_shot=curve[0],
        curve=curve,
        environments=[_summary(environment, result) for environment, result in results.items()],
    )


def _summary(environment: Environment, result: TrialResult) -> pb.TrialSummary:
    return pb.TrialSummary(
        id=environment.id,
        efficiency=efficiency(environment, result.curve, faulted=result.fault is not None),
        sae=result.sae,
        fault=result.fault,
        curve=[to_message(game_pb2.Checkpoint, checkpoint) for checkpoint in result.curve],
        moves=result.moves,
        illegal_moves=result.illegal_moves,
        illegal_by_cause=result.illegal,
        play_seconds=result.play_seconds,
        clock_seconds=result.clock_seconds,
        cpu_seconds=result.cpu_seconds or 0,
        peak_memory_mib=(result.peak_memory_bytes or 0) / MIB,
    )
