"""Does one step of a comparison, under limits that it puts on itself.

arguments: the step's name, its CPU seconds and its bytes of memory.
stdin:     for each input, a line with its label and its length, and then its bytes.
stdout:    lines of JSON.
"""

import json
import sys
from collections.abc import Iterator
from typing import Any

from arena_client.limits import MIB
from arena_common.errors import ArenaError
from arena_grading.similarity.skeletons import MAX_SOURCE_BYTES, read_bundle
from arena_grading.uploads.screening_child import OUT_OF_MEMORY, limit_this_process

Inputs = Iterator[tuple[str, bytes]]
Outputs = Iterator[dict[str, Any]]

MAX_NAMED_FILES = 3


def tokenise(inputs: Inputs) -> Outputs:
    [(_, bundle)] = inputs
    source, problem = read_bundle(bundle), None
    if source.skipped:
        names = ", ".join(source.skipped[:MAX_NAMED_FILES])
        more = " and more" if source.skipped[MAX_NAMED_FILES:] else ""
        problem = f"It has over {MAX_SOURCE_BYTES // MIB} MiB of source. Left out: {names}{more}."
    yield {"skeleton": source.skeleton, "problem": problem}


def compare(inputs: Inputs) -> Outputs:
    """Each input is a label and a skeleton. Yields matches, and any problem that affects all entries."""
    # Imported here, since the tokenise step starts a process for each entry and doesn't need numpy.
    from arena_grading.similarity import fingerprints, matching, references

    works = [
        # Works are paired in the order of their names.
        matching.Work(f"{label:0>10}", fingerprints.fingerprint(skeleton.decode()), int(label))
        if label.isdigit()
        else matching.Work(label, fingerprints.fingerprint(skeleton.decode()), is_source=True)
        for label, skeleton in inputs
    ]
    try:
        works += references.reference_agents()
    except ArenaError as error:
        yield {"problem": f"It was not compared with the reference agents. {error}"}
    for pair in matching.similar_pairs(works):
        yield {
            "submission_id": pair.first.submission_id,
            "other": str(pair.second.submission_id or pair.second.name),
            "share": pair.shares[0],
            "other_share": pair.shares[1],
            "shared": pair.shared,
        }


def show(inputs: Inputs) -> Outputs:
    """Yields the excerpts of two inputs: two bundles, or a bundle and a reference agent's name."""
    from arena_grading.similarity import excerpts, matching, references

    first, second = (
        matching.Work.of(label, read_bundle(bundle))
        if bundle
        else next(work for work in references.with_installed_sources() if work.name == label)
        for label, bundle in inputs
    )
    yield {"first": excerpts.excerpts(first, second), "second": excerpts.excerpts(second, first)}


def _inputs() -> Inputs:
    while line := sys.stdin.buffer.readline():
        label, length = line.decode().split()
        yield label, sys.stdin.buffer.read(int(length))


def main(step: str, cpu_seconds: str, memory_bytes: str) -> None:
    limit_this_process(int(cpu_seconds), int(memory_bytes))
    for output in {"tokenise": tokenise, "compare": compare, "show": show}[step](_inputs()):
        print(json.dumps(output))


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except MemoryError:
        sys.exit(OUT_OF_MEMORY)
