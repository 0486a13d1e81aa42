"""The report of offline play: one HTML file that loads nothing."""

from __future__ import annotations

from collections.abc import Sequence
from html import escape
from pathlib import Path

from arena_client.boards import rule_words
from arena_client.boards.rule_words import counted
from arena_client.environment import Environment
from arena_client.limits import CHECKPOINT_PERCENTS, GAMES_PER_CHECKPOINT
from arena_client.play.faults import Fault
from arena_client.play.games import ILLEGAL_CAUSES, Game, Usage
from arena_client.play.random_mover import agent_color
from arena_client.play.trial import SAE_WEIGHTS_IN_TENTHS, Checkpoint, mean, win_rates
from arena_client.report import charts, replays
from arena_client.results import LocalResult, Match, ScoredTrial, agents_tally
from arena_client.stamp import KIT_VERSION

STATIC = Path(__file__).parent / "static"
POLICY = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'"
CURVE_POINTS, MIN_GAMES_A_POINT = 10, 10


def render(title: str, matches: Sequence[Match], trials: Sequence[ScoredTrial]) -> str:
    """The page is ASCII, so it can be written in any encoding."""
    sections = (_trials(trials) if trials else "") + (_matches(matches) if matches else "")
    page = f"""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{POLICY}">
<title>{escape(title)}</title>
<style>{_static("theme.css")}{_static("report.css")}{_static("charts.css")}{_static("replay.css")}</style>
</head>
<body>
<header><span class="brand">Othello Arena</span><span class="quiet">Offline report</span></header>
<main>
<h1>{escape(title)}</h1>
{sections or "<p>No games were played.</p>"}
</main>
<footer class="quiet">Made by kit {escape(KIT_VERSION)}. These games count toward no ranking.</footer>
<script>{_static("replay.js")}</script>
</body>
</html>
"""
    return page.encode("ascii", "xmlcharrefreplace").decode("ascii")


def _static(name: str) -> str:
    return (STATIC / name).read_text(encoding="ascii")


def _trials(trials: Sequence[ScoredTrial]) -> str:
    curves = [scored.trial.win_rates for scored in trials]
    rates = [mean(column) for column in zip(*curves)]
    figures = {
        "SAE": f"{mean([scored.trial.sae for scored in trials]):.3f}",
        "Zero-shot": f"{rates[0]:.0%}",
        "Final win rate": f"{rates[-1]:.0%}",
        "Faults": f"{sum(scored.trial.fault is not None for scored in trials)} of {len(trials)}",
    }
    longest = max((scored.trial.curve for scored in trials), key=len)
    weights = ", ".join(f"{tenths / 10:g}" for tenths in SAE_WEIGHTS_IN_TENTHS)
    rows = [
        [
            _link(f"trial-{number}", scored.environment),
            rule_words.brief(scored.environment),
            _fault_kind(scored.trial.fault),
            f"{scored.trial.sae:.3f}",
            f"{curve[0]:.0%}",
            f"{curve[-1]:.0%}",
            f"{scored.trial.usage.illegal_moves:,}",
        ]
        for number, (scored, curve) in enumerate(zip(trials, curves))
    ]
    heads = ["Environment", "Rule", "Fault", "SAE", "Zero-shot", "Final", "Illegal moves"]
    return f"""<section id="trials"><h2>Scored trials</h2>
<div class="overall"><div>{_figures(figures)}
<p class="quiet">At each checkpoint the agent plays {GAMES_PER_CHECKPOINT} games against a random mover. SAE
weights the win rates {weights}. A trial with a fault scores 0 and stays in the mean.</p></div>
{_checkpoint_chart("Mean win rate", rates, longest)}</div>
{_table(heads, rows, text_columns=3)}
{"".join(_trial(number, scored) for number, scored in enumerate(trials))}</section>"""


def _trial(number: int, scored: ScoredTrial) -> str:
    trial = scored.trial
    reached = win_rates(trial.curve, faulted=False)
    figures = {"SAE": f"{trial.sae:.3f}", "Illegal moves": f"{trial.usage.illegal_moves:,}"}
    if scored.efficiency is not None:
        figures["Efficiency"] = f"{scored.efficiency:.1f}"
    if trial.usage.moves:
        figures["Time a move"] = f"{1000 * trial.usage.seconds / trial.usage.moves:,.2f} ms"
    checkpoints = list(zip(trial.curve, trial.evaluations))
    chosen = [
        replay
        for checkpoint, games in checkpoints[:1] + checkpoints[1:][-1:]
        for replay in replays.choose(f"after {counted(checkpoint.games, 'game')}", games, range(len(games)))
    ]
    chart = _checkpoint_chart("Win rate", reached, trial.curve) if reached else ""
    notes = _fault("The trial", trial.fault) + _illegal_moves(trial.usage)
    return _card(f"trial-{number}", scored.environment, _figures(figures), chart, notes, chosen)


def _checkpoint_chart(name: str, rates: Sequence[float], curve: Sequence[Checkpoint]) -> str:
    """Checkpoints are evenly spaced, since most learning comes early."""
    places = [number / (len(CHECKPOINT_PERCENTS) - 1) for number in range(len(CHECKPOINT_PERCENTS))]
    if len(curve) == len(places):
        caption, ticks = f"{name}, by games of self-play", [f"{point.games:,}" for point in curve]
    else:
        caption, ticks = f"{name}, by budget used", [f"{percent}%" for percent in CHECKPOINT_PERCENTS]
    chart = charts.curves(caption, [charts.Series(name, list(zip(places, rates)))], list(zip(places, ticks)))
    return f"<figure><figcaption>{caption}</figcaption>{chart}</figure>"


def _illegal_moves(usage: Usage) -> str:
    causes = [f"{ILLEGAL_CAUSES[cause]} ({count:,})" for cause, count in usage.illegal.items() if count]
    if not causes:
        return ""
    first = f"<samp>{escape(usage.first_illegal)}</samp>" if usage.first_illegal else ""
    return f'<p class="note"><strong>Illegal moves:</strong> {"; ".join(causes)}.{first}</p>'


def _matches(matches: Sequence[Match]) -> str:
    groups: dict[Environment, list[Match]] = {}
    for match in matches:
        groups.setdefault(match.environment, []).append(match)
    rows = [
        [
            _link(f"match-{number}", environment),
            rule_words.brief(environment),
            escape(match.opponent) + " " + _fault_kind(match.fault),
            f"{LocalResult.of(match.games).win_rate:.0%}" if match.games else "",
            *(f"{count:,}" for count in agents_tally(match.games)),
            f"{LocalResult.of(match.games).mean_disc_ratio:.0%}" if match.games else "",
        ]
        for number, (environment, group) in enumerate(groups.items())
        for match in group
    ]
    heads = ["Environment", "Rule", "Opponent", "Win rate", "Won", "Drawn", "Lost", "Disc share"]
    return f"""<section id="matches"><h2>Practice matches</h2>
<p class="quiet">The agent is told the outcome of each game, and colours alternate.</p>
{_table(heads, rows, text_columns=3)}
{"".join(_match_group(number, group) for number, group in enumerate(groups.values()))}</section>"""


def _match_group(number: int, group: Sequence[Match]) -> str:
    legend = notes = ""
    for style, match in enumerate(group):
        wins, draws, losses = agents_tally(match.games)
        tally = f"{wins:,} won, {draws:,} drawn, {losses:,} lost" if match.games else "no games"
        legend += (
            f"<li><span>{charts.swatch(style)} {escape(match.opponent)}</span>"
            f'<span class="quiet">{tally}</span>{charts.results_bar(wins, draws, losses)}</li>'
        )
        notes += _fault(f"The match against {match.opponent}", match.fault)
        illegal = sum(game.illegal_moves_of(agent_color(index)) for index, game in enumerate(match.games))
        if illegal:
            notes += (
                f'<p class="note">{counted(illegal, "illegal move")} against {escape(match.opponent)}.</p>'
            )
    chosen = [
        replay
        for match in group
        for replay in replays.early_and_late(f"against {match.opponent}", match.games)
    ]
    summary = f'<ul class="legend">{legend}</ul>'
    return _card(f"match-{number}", group[0].environment, summary, _match_chart(group), notes, chosen)


def _match_chart(group: Sequence[Match]) -> str:
    most = max(len(match.games) for match in group)
    if not most:
        return ""
    # An even size gives each point as many games with black as with white.
    size = max(MIN_GAMES_A_POINT, most // CURVE_POINTS // 2 * 2)
    series = [
        charts.Series(match.opponent, [(end / most, rate) for end, rate in block_rates(match.games, size)])
        for match in group
    ]
    ticks = [(games / most, f"{games:,}") for games in sorted({0, most // 2, most})]
    caption = f"Win rate over the last {counted(min(size, most), 'game')}, by games played"
    return f"<figure><figcaption>{caption}</figcaption>{charts.curves(caption, series, ticks)}</figure>"


def block_rates(games: Sequence[Game], size: int) -> list[tuple[int, float]]:
    """(games played, win rate in the last `size` of them), after every `size` games and at the end."""
    won = [game.winner == agent_color(number) for number, game in enumerate(games)]
    ends = [*range(size, len(won), size), len(won)] if won else []
    return [(end, mean(won[max(0, end - size) : end])) for end in ends]


def _card(
    anchor: str,
    environment: Environment,
    summary: str,
    chart: str,
    notes: str,
    chosen: Sequence[replays.Replay],
) -> str:
    player = ""
    if chosen:
        heading = f"<summary>Replays ({len(chosen)})</summary>"
        player = f"<details>{heading}{replays.player(environment, chosen)}</details>"
    return f"""<article id="{anchor}">
<div class="about">{charts.board(environment)}<div><h3>{escape(environment.id)}</h3>
<p class="quiet">{rule_words.brief(environment)}</p>
<p>{escape(" ".join(rule_words.sentences(environment)))}</p></div>
{summary}</div>
{chart}{notes}{player}</article>
"""


def _fault(subject: str, fault: Fault | None) -> str:
    if fault is None:
        return ""
    return (
        f'<p class="note"><strong>{escape(subject)} ended in a fault:</strong> {_fault_kind(fault)}'
        f"<samp>{escape(fault.detail)}</samp></p>"
    )


def _fault_kind(fault: Fault | None) -> str:
    return "" if fault is None else f'<span class="fault">{escape(fault.kind)}</span>'


def _link(anchor: str, environment: Environment) -> str:
    return f'<a href="#{anchor}">{escape(environment.id)}</a>'


def _figures(figures: dict[str, str]) -> str:
    items = "".join(f"<div><dt>{name}</dt><dd>{value}</dd></div>" for name, value in figures.items())
    return f'<dl class="figures">{items}</dl>'


def _table(heads: Sequence[str], rows: Sequence[Sequence[str]], text_columns: int) -> str:
    """The cells are markup. Those after the first `text_columns` are numbers."""

    def line(tag: str, cells: Sequence[str]) -> str:
        texts = "".join(f'<{tag} class="text">{cell}</{tag}>' for cell in cells[:text_columns])
        numbers = "".join(f"<{tag}>{cell}</{tag}>" for cell in cells[text_columns:])
        return f"<tr>{texts}{numbers}</tr>"

    body = "\n".join(line("td", row) for row in rows)
    return (
        f'<div class="scrolls"><table><thead>{line("th", heads)}</thead><tbody>{body}</tbody></table></div>'
    )
