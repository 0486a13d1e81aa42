import json

import pytest

from arena_client.boards.folders import scan

RING = {"id": "ring-é", "board": ["#....#", "......", "......", "#....#"], "k": 0.6}


def write(folder, content, name="ring/1"):
    (folder / name).mkdir(parents=True)
    (folder / name / "metadata.json").write_bytes(
        content if isinstance(content, bytes) else json.dumps(content).encode()
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_a_file_is_read_however_it_was_saved(tmp_path, encoding):
    text = json.dumps(
        {**RING, "k": "0.6", "turn_limit": 9.0, "turn_rule": None}, indent=1, ensure_ascii=False
    )
    write(tmp_path, text.replace("\n", "\r\n").encode(encoding))
    write(tmp_path, b"junk", ".ipynb_checkpoints")
    [ring] = scan(tmp_path)
    assert (ring.id, ring.rows, ring.cols, ring.k, ring.turn_limit) == ("ring-é", 4, 6, 0.6, 9)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b'{"id": "a",\n}', "line"),
        ('{\n"id": "ring-é"}'.encode("cp1252"), "line 2 is not valid UTF-8; save it as UTF-8"),
        ([RING], "one object"),
        ({**RING, "turnlimit": 9}, 'nearest is "turn_limit"'),
        ({"id": "a", "k": 0.6}, '"board" is missing'),
        ({**RING, "k": "60%"}, '"k" must be a number'),
        ({**RING, "k": 60}, '"k" must be a number'),
        (b'{"k": 0.6, "K": 0.4}', "twice"),
        (b"", "it is empty"),
        (b'{"k": .6}', "like 0.6"),
        (b'{"k": 0,6}', "like 0.6"),
        (b'{"k": 0.6 "id": "a"}', "a comma between"),
        (b'{"capture_through_obstacles": True}', "lower case"),
        (b'{"k": 0.6\n', "ends too soon"),
        (b"{'k': 0.6}", "straight double quotes"),
        ({**RING, "turn_limit": 10**11}, '"turn_limit" must be'),
        ({**RING, "share_of": "corner"}, '"share_of" must be one of discs, corners, edges'),
        ({**RING, "share_of": " Corners"}, "all of those are obstacles"),
        ({**RING, "share_of": ["edges"]}, '"share_of" must be'),
        ({**RING, "baseline_games": 100}, "give both or neither"),
        ({**RING, "baseline_games": 0, "target_win_rate": 0.7}, '"baseline_games" must be'),
        ({**RING, "baseline_games": 100, "target_win_rate": 70}, "0.7 for 70%"),
    ],
)
def test_a_mistake_names_the_file_and_the_fix(tmp_path, content, words):
    write(tmp_path, content)
    with pytest.raises(ValueError, match=r"metadata\.json") as error:
        scan(tmp_path)
    assert words in str(error.value)


def test_an_empty_folder_and_a_repeated_id_are_refused(tmp_path):
    with pytest.raises(ValueError, match="There is no"):
        scan(tmp_path)
    write(tmp_path, RING, "one")
    write(tmp_path, RING, "other")
    with pytest.raises(ValueError, match="same id"):
        scan(tmp_path)


def test_of_versions_with_one_id_the_highest_plays(tmp_path):
    for version, k in (("9", 0.7), ("10", 0.8), ("2", 0.9)):
        write(tmp_path, {**RING, "k": k}, f"ring/{version}")
    write(tmp_path, {**RING, "id": "ring-11"}, "ring/11")
    assert [(each.id, each.k) for each in scan(tmp_path)] == [("ring-11", 0.6), ("ring-é", 0.8)]
    write(tmp_path, RING, "elsewhere/12")
    with pytest.raises(ValueError, match="same id"):
        scan(tmp_path)


def test_a_file_that_an_editor_renamed_is_pointed_out(tmp_path):
    (tmp_path / "metadata.json.txt").write_text(json.dumps(RING))
    with pytest.raises(ValueError, match=r"rename .*metadata\.json\.txt"):
        scan(tmp_path)


@pytest.mark.parametrize(
    ("name", "words"),
    [("Rule.py", "is a rule file"), ("rule.py.txt", "rename it"), ("rules.py", "rename it")],
)
def test_a_rule_file_is_not_passed_over_for_its_name(tmp_path, name, words):
    write(tmp_path, RING)
    (tmp_path / "ring/1" / name).touch()
    with pytest.raises(ValueError, match=words):
        scan(tmp_path)
