"""The tasks under Inspect, with its mock model. test_install.py runs these where Inspect is installed."""

import anyio
import inspect_ai
import pytest
from inspect_ai.model import ModelOutput, ModelUsage, get_model

from expanded_othello.language_models import baselines, playing, predicting, sets
from tests.support.language_models import reader

BOARDS = [sets.board(sets.PAPER_SET, 0, number) for number in range(2)]
SHORT = {"predict": {"examples": 64}, "play": {"practice": 1, "exam": 2}}


def answering(model):
    async def answer(messages, *_):
        reply = model([message.text for message in messages])
        if reply is None:
            await anyio.sleep_forever()
        output = ModelOutput.from_content("mockllm", reply)
        output.usage = ModelUsage(input_tokens=9, output_tokens=1, total_tokens=10)
        return output

    return get_model("mockllm/model", custom_outputs=answer, memoize=False)


@pytest.fixture
def run(tmp_path):
    def run(task, model=reader, arguments=None, **options):
        [log] = inspect_ai.eval(
            f"expanded_othello/{task}",
            model=answering(model),
            task_args=arguments or SHORT[task],
            log_dir=str(tmp_path),
            display="none",
            **{"limit": 2, "max_samples": 1, **options},
        )
        assert log.status == "success", log.error
        boards = {sample.id for sample in log.samples}
        assert {score.scored_samples for score in log.results.scores} == {len(boards)}
        return log

    return run


def means(log):
    return {score.name: score.metrics["mean"].value for score in log.results.scores}


def values(log, name):
    return [score.value[name] for sample in log.samples for score in sample.scores.values()]


def sat(board, plan):
    """The prompts and the record, without Inspect."""
    asked, record = [], playing.Record()

    async def ask(conversation):
        asked.append(conversation)
        return reader(conversation)

    anyio.run(playing.sit, board, plan, ask, record)
    return asked, record


def recording(asked):
    def model(conversation):
        asked.append(conversation)
        return reader(conversation)

    return model


def test_predict_sends_only_the_quiz_and_reports_the_baselines(run):
    asked = []
    log = run("predict", recording(asked))
    assert asked == [[predicting.prompt(board, 64)] for board in BOARDS]
    random = sum(baselines.predicting_scores(board, 64)["random"] for board in BOARDS) / 2
    assert means(log) == pytest.approx({"model": 1, "ideal": 1, "random": random, "finished": 1})
    assert [sample.metadata["condition"] for sample in log.samples] == ["Majority", "Minority"]


def test_play_sends_only_the_games_of_the_set_and_seed_asked_for(run):
    asked, plan = [], playing.Plan(1, 2)
    log = run("play", recording(asked), {"boards": sets.OPEN_SET, "seed": 7, **SHORT["play"]}, limit=(2, 3))
    board = sets.board(sets.OPEN_SET, 7, 2)
    expected, record = sat(board, plan)
    assert asked == expected
    scale = baselines.playing_scores(board, plan)
    assert means(log) == {"model": record.wins / 2, "finished": 1, "forfeits": 0, **scale}


@pytest.mark.parametrize("task", SHORT)
def test_a_model_that_talks_nonsense_scores_nothing(run, task):
    assert values(run(task, lambda said: "Hello.", epochs=2), "model") == [0] * 4


@pytest.mark.parametrize("task", SHORT)
def test_a_sample_that_errs_stays_in_the_mean(run, task):
    whole = run(task, limit=4)
    scores = values(whole, "model")
    number = scores.index(max(scores))
    board = sets.board(sets.PAPER_SET, 0, number)
    fatal = [predicting.prompt(board, 64)] if task == "predict" else sat(board, playing.Plan(1, 2))[0][3]

    def failing(conversation):
        if conversation == fatal:
            raise RuntimeError("the provider is down")
        return reader(conversation)

    log = run(task, failing, limit=4)
    assert [bool(sample.error) for sample in log.samples] == [each == number for each in range(4)]
    assert max(scores) > 0
    assert means(log) == pytest.approx(
        {**means(whole), "model": (sum(scores) - max(scores)) / 4, "finished": 3 / 4}
    )


@pytest.mark.parametrize("task", SHORT)
@pytest.mark.parametrize(
    ("limit", "model"),
    [({"token_limit": 5}, reader), ({"message_limit": 1}, reader), ({"time_limit": 2}, lambda said: None)],
    ids=["tokens", "messages", "time"],
)
def test_a_sample_that_hits_a_limit_stays_in_the_mean(run, task, limit, model):
    log = run(task, model, limit=1, **limit)
    assert log.samples[0].limit
    assert (means(log)["model"], means(log)["finished"]) == (0, 0)


def test_an_exam_that_is_cut_short_keeps_its_wins_and_loses_the_rest(run):
    asked, record = sat(BOARDS[0], playing.Plan(0, 4))
    assert record.wins
    log = run("play", arguments={"practice": 0, "exam": 8}, limit=1, token_limit=10 * len(asked) + 15)
    assert (means(log)["model"], means(log)["finished"]) == (record.wins / 8, 0)


@pytest.mark.parametrize(
    ("task", "arguments"),
    [("predict", {"examples": 1000}), ("play", {"exam": 0}), ("play", {"retries": "many"})],
)
def test_a_wrong_argument_is_named(run, task, arguments):
    with pytest.raises(ValueError, match=f"{next(iter(arguments))} must be a whole number from"):
        run(task, arguments=arguments)
