import io
import tracemalloc
import zipfile

import pytest

from arena_client.limits import MIB, Limits
from arena_client.screen import bundle
from arena_client.screen.archive import read_zip
from arena_client.screen.filenames import LONGEST_NAME, LONGEST_PATH, MAX_FOLDERS
from arena_client.screen.findings import Refusal
from tests.support.data.uploads import BOMB, PLAIN_ZIP, patched, zipped


def read(data, **limits):
    return read_zip("a.zip", data, Limits(**limits))


def test_the_longest_and_deepest_names_can_be_written(tmp_path):
    names = [
        "x" * LONGEST_NAME,
        "d/" * MAX_FOLDERS + "f",
        ("y" * 200 + "/") * 2 + "z" * (LONGEST_PATH - 402),
    ]
    bundle.unpack(bundle.pack(read(zipped(dict.fromkeys(names, "1")))), tmp_path)
    assert [(tmp_path / name).read_text() for name in names] == ["1"] * 3


@pytest.mark.parametrize(
    ("names", "words"),
    [
        (["x" * (LONGEST_NAME + 1)], "too long"),
        ([("y" * 200 + "/") * 3 + "z"], "too long"),
        (["d/" * (MAX_FOLDERS + 1) + "f"], "folders down"),
        (["d/" * 200 + "f"], "folders down"),
        (["."], "no name"),
        (["a\nb"], "control character"),
        (["a/b/c", "a\\b"], "both a file and a folder"),
        (["é", "e\u0301"], "two files"),
        (["a//b", "a/b"], "two files"),
        (["__MACOSX/../x"], "outside"),
    ],
)
def test_names_that_cannot_be_written_are_refused(names, words):
    with pytest.raises(Refusal, match=words):
        read(zipped(dict.fromkeys(names, "")))


def test_the_limits_are_inclusive_and_junk_does_not_count():
    files = {"a": bytes(MIB - 1), "b": b"1", ".git/pack": bytes(MIB)}
    assert sorted(read(zipped(files), upload_files=2, unpacked_mib=1)) == ["a", "b"]
    with pytest.raises(Refusal, match="more than 1 MiB"):
        read(zipped({**files, "b": b"12"}), unpacked_mib=1)


@pytest.mark.parametrize("data", [BOMB, patched(BOMB, size=10)], ids=["honest", "lying"])
def test_a_bomb_is_never_inflated(data):
    tracemalloc.start()
    try:
        with pytest.raises(Refusal):
            read(data)
        assert tracemalloc.get_traced_memory()[1] < 2 * MIB
    finally:
        tracemalloc.stop()


def test_a_file_shorter_than_declared_is_damaged():
    with pytest.raises(Refusal, match="damaged"):
        read(patched(PLAIN_ZIP, size=5000))


def test_every_truncation_is_refused():
    for size in range(len(PLAIN_ZIP)):
        for data in (PLAIN_ZIP[:size], PLAIN_ZIP[size + 1 :]):
            with pytest.raises(Refusal, match="damaged"):
                read(data)


class Unseekable(io.BytesIO):
    def seek(self, *position):
        raise OSError


def test_a_streamed_zip64_with_a_comment_is_read():
    stream = Unseekable()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.comment = b"made on the fly"
        for name in "ab":
            with archive.open(name, "w", force_zip64=True) as file:
                file.write(name.encode())
    assert read(stream.getvalue()) == {"a": b"a", "b": b"b"}
