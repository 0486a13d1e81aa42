"""What is shown of an agent's output after a failed smoke test."""

import pytest

from arena_grading.play.smoke.output import MAX_BYTES, MAX_LINES, traceback_and_output
from arena_proto.v1.sandboxd_pb2 import Stderr

PROBLEM = "crash: agent.py, line 2: KeyError: 'k'"


def traceback(exception="KeyError: 'k'", folder=""):
    return (
        f'Traceback (most recent call last):\n  File "{folder}agent.py", line 2, in act\n    f()\n{exception}'
    )


def shown(text):
    return traceback_and_output(Stderr(head=text.encode()), PROBLEM)


def test_the_traceback_is_taken_out_and_names_files_as_the_upload_does():
    assert shown(f"no newline{traceback(folder='/run/7/code/')}\n") == (traceback(), "no newline")


def test_it_is_found_among_caught_exceptions_and_before_much_printing():
    caught = traceback("ValueError: caught")
    numbers = "\n".join(map(str, range(1000)))
    found, output = shown(f"{caught}\n{traceback()}\n{caught}\n{numbers}\n")
    assert found == traceback()
    assert output.split("\n") == ["[...]", *map(str, range(1000 - MAX_LINES, 1000))]


def test_a_chain_of_exceptions_is_kept_whole():
    link = "During handling of the above exception, another exception occurred:"
    chain = f"{traceback('ValueError: first')}\n\n{link}\n\n{traceback()}"
    assert shown(chain) == (chain, "")


def test_with_no_exception_there_is_only_output_and_a_dropped_middle_is_marked():
    stderr = Stderr(head=b"first", dropped_bytes=9, tail=b"last\n")
    assert traceback_and_output(stderr, "Too slow") == ("", "first\n[...]\nlast")
    assert traceback_and_output(Stderr(), "Too slow") == ("", "")


@pytest.mark.parametrize(
    "flood", ["x" * 100_000, ("盤" * 500 + "\n") * 100, "\0\x1b[2J\u202e\r" * 9000], ids=len
)
def test_it_is_bounded_and_printable(flood):
    deep = traceback().replace("    f()\n", "    f()\n" * 5000)
    found, output = traceback_and_output(Stderr(head=f"{deep}\n{flood}".encode(), tail=b"\xffend"), PROBLEM)
    assert (found.endswith("KeyError: 'k'"), output.endswith("end")) == (True, True)
    for text in (found, output):
        assert len(text.encode()) <= MAX_BYTES
        assert text.replace("\n", "").isprintable()
