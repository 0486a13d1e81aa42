import pytest

from arena_cli.new_files import new_file


def test_a_new_file_is_private_and_has_its_name_only_once_it_is_whole(tmp_path):
    file = tmp_path / "grades.csv"
    with new_file(file) as saved:
        saved.write(b"half")
        assert not file.exists()
    assert (file.read_bytes(), file.stat().st_mode & 0o777) == (b"half", 0o600)
    with pytest.raises(FileExistsError), new_file(file) as saved:
        saved.write(b"other")
    assert [(path, path.read_bytes()) for path in tmp_path.iterdir()] == [(file, b"half")]


def test_a_failure_names_the_file_that_was_asked_for(tmp_path):
    file = tmp_path / "missing" / "bundle.zip"
    with pytest.raises(FileNotFoundError) as raised, new_file(file):
        pass
    assert raised.value.filename == str(file)
