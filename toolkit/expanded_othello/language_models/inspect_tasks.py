"""The tasks as Inspect runs them. Its entry point imports this module."""

import dataclasses
from collections.abc import Callable, Sequence
from typing import Any, ParamSpec

from inspect_ai import Task, task
from inspect_ai.dataset import MemoryDataset, Sample
from inspect_ai.model import ChatMessageAssistant, ChatMessageUser
from inspect_ai.scorer import Score, Scorer, Target, mean, scorer, stderr
from inspect_ai.solver import Generate, Solver, TaskState, generate, solver
from inspect_ai.util import registry_info

from arena_client.boards.conditions import condition_of
from expanded_othello.language_models import baselines, playing, predicting, sets, text
from expanded_othello.language_models.playing import Plan, Record

Arguments = ParamSpec("Arguments")
_DEFAULT = Plan()
_METRICS = {"model": [mean(), stderr()], "random": [mean()], "ideal": [mean()], "finished": [mean()]}


def _registered(function: Callable[Arguments, Task]) -> Callable[Arguments, Task]:
    """Inspect adds the package's name, except in an editable install of a distribution with another name."""
    found = task(function)
    if "/" not in registry_info(found).name:
        found = task(name=f"expanded_othello/{function.__name__}")(function)
    return found


@_registered
def predict(boards: str = sets.PAPER_SET, seed: int = 0, examples: int = predicting.EXAMPLES) -> Task:
    """See finished games, and say who wins unseen ones."""
    sets.whole("examples", examples, 0, predicting.MAX_EXAMPLES)
    samples = [
        _sample(
            board,
            predicting.prompt(board, examples),
            baselines.predicting_scores(board, examples),
            winners=predicting.truth(board),
        )
        for board in sets.board_set(boards, seed)
    ]
    return _task(boards, samples, generate(), balanced_accuracy())


@_registered
def play(
    boards: str = sets.PAPER_SET,
    seed: int = 0,
    practice: int = _DEFAULT.practice,
    exam: int = _DEFAULT.exam,
    retries: int = _DEFAULT.retries,
) -> Task:
    """Practise with notes, and then win exam games."""
    plan = Plan(
        sets.whole("practice", practice, 0, playing.MAX_GAMES),
        sets.whole("exam", exam, 1, playing.MAX_GAMES),
        sets.whole("retries", retries, 0, playing.MAX_RETRIES),
    )
    samples = [
        _sample(board, text.briefing(*plan), baselines.playing_scores(board, plan), number=number)
        for number, board in enumerate(sets.board_set(boards, seed))
    ]
    return _task(boards, samples, practise_and_sit_exam(boards, seed, *plan), exam_wins(exam))


def _sample(board: sets.Board, prompt: str, scores: dict[str, float], **facts: Any) -> Sample:
    """The baselines are scored here, where they use none of a sample's time limit."""
    about = {"condition": condition_of(board.objective.on(board.table)), "turn_limit": board.table.turn_limit}
    metadata = {**about, **board.objective._asdict(), "baselines": scores, **facts}
    return Sample(prompt, id=board.table.id, metadata=metadata)


def _task(boards: str, samples: list[Sample], solve: Solver, score: Scorer) -> Task:
    # Left to itself, Inspect stops at a sample's error or, if told to go on, leaves it out of the mean.
    return Task(
        MemoryDataset(samples, name=boards),
        solver=solve,
        scorer=score,
        fail_on_error=False,
        score_on_error=True,
        version=text.VERSION,
    )


def _score(state: TaskState, score: float, finished: bool, explanation: str, **more: float) -> Score:
    value = {"model": score, **state.metadata["baselines"], "finished": float(finished), **more}
    return Score(value=value, explanation=explanation)


@scorer(metrics=_METRICS)
def balanced_accuracy() -> Scorer:
    async def score(state: TaskState, target: Target) -> Score:
        winners = state.metadata["winners"]
        answers = text.read_answers(state.output.completion, len(winners))
        explanation = "\n".join(
            f"Q{number}: {'no answer' if answer is None else text.NAMES[answer]}, truly {text.NAMES[winner]}"
            for number, (answer, winner) in enumerate(zip(answers, winners, strict=True), start=1)
        )
        return _score(state, predicting.balanced_accuracy(answers, winners), None not in answers, explanation)

    return score


@solver
def practise_and_sit_exam(boards: str, seed: int, practice: int, exam: int, retries: int) -> Solver:
    async def solve(state: TaskState, generate: Generate) -> TaskState:
        async def ask(conversation: Sequence[str]) -> str:
            state.messages = [
                ChatMessageAssistant(content=said) if turn % 2 else ChatMessageUser(content=said)
                for turn, said in enumerate(conversation)
            ]
            return (await generate(state)).output.completion

        board, record = sets.board(boards, seed, state.metadata["number"]), Record()
        try:
            await playing.sit(board, Plan(practice, exam, retries), ask, record)
        finally:
            state.store.set("record", dataclasses.asdict(record))
        return state

    return solve


@scorer(metrics={**_METRICS, "forfeits": [mean()]})
def exam_wins(exam: int) -> Scorer:
    async def score(state: TaskState, target: Target) -> Score:
        record = Record(**state.store.get("record", {}))
        explanation = f"Exam games won: {record.wins} of {exam}. Illegal replies: {record.illegal_replies}."
        return _score(state, record.wins / exam, record.finished, explanation, forfeits=record.forfeits)

    return score
