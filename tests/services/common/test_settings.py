import os

import pytest

from arena_common.errors import ArenaError
from arena_common.settings import Settings, load_settings

TYPED = "# réglages\nport = 8123\nsandbox = 'docker'\n[limits]\nbudget = 50\n"


@pytest.fixture(autouse=True)
def no_variables(monkeypatch):
    for name in [name for name in os.environ if name.startswith("ARENA_")]:
        monkeypatch.delenv(name)


@pytest.fixture
def file(tmp_path):
    return tmp_path / "arena.toml"


def test_a_flag_beats_a_variable_which_beats_the_file(file, monkeypatch):
    file.write_text(TYPED + "tmp_mib = 8\n")
    monkeypatch.setenv("ARENA_PORT", "8200")
    monkeypatch.setenv("ARENA_SANDBOX", "process")
    monkeypatch.setenv("ARENA_LIMITS__BUDGET", "60")
    settings = load_settings(file, port=8300, sandbox=None)
    assert (settings.port, settings.sandbox, settings.limits) == (
        8300,
        "process",
        {"budget": "60", "tmp_mib": 8},
    )


def test_a_variable_gives_a_list_a_table_or_one_entry_and_an_empty_or_unknown_one_nothing(monkeypatch):
    monkeypatch.setenv("ARENA_LIMITS__BUDGET", "60")
    monkeypatch.setenv("ARENA_LIMITS", '{"budget": 50, "tmp_mib": 8}')
    monkeypatch.setenv("arena_cores", "[0, 1]")
    monkeypatch.setenv("ARENA_GITHUB_CLIENT_ID", "123")
    monkeypatch.setenv("ARENA_PORT", "")
    monkeypatch.setenv("ARENA_TOKEN", "the kit's")
    assert load_settings() == Settings(
        limits={"budget": "60", "tmp_mib": 8}, cores=[0, 1], github_client_id="123"
    )
    monkeypatch.setenv("ARENA_TRUSTED_PROXIES", "10.0.0.0/8")
    with pytest.raises(ArenaError, match=r"trusted_proxies.* as JSON"):
        load_settings()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_saved_on_windows_is_read(file, encoding):
    file.write_bytes(TYPED.replace("\n", "\r\n").encode(encoding))
    assert load_settings(file).limits == {"budget": 50}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("prot = 80", "did you mean port?"),
        ("budget = 80", "under [limits]"),
        ("[limits]\nladder_network = true", "move it above [limits]"),
        ("port = 'eighty'", "valid integer"),
        ("port = 70000", "65535"),
        ("sandbox = 'podman'", "'bubblewrap'"),
        ("sandbox = docker", "line 1"),
        ("database_url = 'mysql://me:hunter2@db'", "postgresql://"),
    ],
)
def test_a_bad_setting_names_the_file_and_the_fix(file, text, words):
    file.write_text(text)
    with pytest.raises(ArenaError) as error:
        load_settings(file)
    assert str(file) in str(error.value)
    assert words in str(error.value)
    assert "hunter2" not in str(error.value)


def test_settings_survive_the_trip_to_a_child_and_only_the_named_ones_go(monkeypatch):
    parent = Settings(
        cores=[1], limits={"budget": 5}, ladder_variants=True, database_url="postgresql://secret"
    )
    for name, value in parent.as_variables(["cores", "limits", "ladder_variants", "run_dir"]).items():
        monkeypatch.setenv(name, value)
    assert load_settings() == parent.model_copy(update={"database_url": None})
