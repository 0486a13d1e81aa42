import hashlib
import json
import os
import shutil
import stat
from dataclasses import asdict

import pytest

from arena_client.boards import draw
from arena_common.errors import ArenaError
from arena_envd.service import Envd
from arena_grading.record import sealed
from arena_proto.v1.envd_pb2 import SealFinalRequest


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(draw, "is_playable", lambda *_: True)  # judging boards takes seconds
    return tmp_path / "envd" / "secret"


def test_nothing_is_read_before_the_drawing(folder):
    assert sealed.read_sealed(folder) is None
    assert not folder.exists()


def test_only_the_owner_can_read_it_whatever_the_umask(folder):
    umask = os.umask(0)
    try:
        sealed.seal(folder, [], variants=False)
    finally:
        os.umask(umask)
    [file] = folder.iterdir()
    assert [stat.S_IMODE(path.stat().st_mode) for path in (folder, file)] == [0o700, 0o600]


def test_it_is_drawn_once(folder):
    tier = sealed.seal(folder, [], variants=False)
    assert len(tier.environments) == 28
    assert sealed.seal(folder, tier.environments, variants=True) == tier == sealed.read_sealed(folder)


def test_the_digest_names_the_file_and_follows_a_copy(folder, tmp_path):
    tier = sealed.seal(folder, [], variants=True)
    assert tier.digest == hashlib.sha256((folder / sealed.FILE_NAME).read_bytes()).hexdigest()
    shutil.copy(folder / sealed.FILE_NAME, tmp_path)
    assert sealed.read_sealed(tmp_path) == tier


def test_each_arena_gets_its_own_boards(folder):
    first, second = (sealed.seal(folder / name, [], variants=False) for name in "ab")
    assert first.environments != second.environments


def test_the_file_has_the_drawn_tier_and_a_salt_but_not_the_secret(folder, monkeypatch):
    secret = bytes(range(32))
    taken = draw.draw_tier(secret, "final", size=1)
    expected = draw.draw_tier(secret, "final", taken, variants=True)
    secrets_used = []

    def with_known_secret(random_secret, *arguments, **options):
        secrets_used.append(random_secret)
        return draw.draw_tier(secret, *arguments, **options)

    monkeypatch.setattr(sealed, "draw_tier", with_known_secret)
    first, second = (sealed.seal(folder / name, taken, variants=True) for name in "ab")
    assert first.environments == second.environments == tuple(expected)
    assert first.digest != second.digest
    text = (folder / "a" / sealed.FILE_NAME).read_text()
    assert set(json.loads(text)) == {"format", "salt", "mover_key", "environments"}
    assert len(secrets_used[0]) == 32
    assert secrets_used[0].hex() not in text


@pytest.mark.parametrize("variants", [False, True])
async def test_envd_draws_no_board_that_is_taken_and_other_rules_only_if_asked(folder, monkeypatch, variants):
    # With this secret, a drawing that ignored `taken` would repeat every board.
    monkeypatch.setattr(sealed.secrets, "token_bytes", bytes)
    taken = draw.draw_tier(bytes(draw.SECRET_BYTES), "final")
    request = SealFinalRequest(taken=map(asdict, taken), variants=variants)
    await Envd(folder, threads=None, tls=None, finals=None).SealFinal(request, None)
    drawn = sealed.read_sealed(folder).environments
    assert not {each.board for each in drawn} & {each.board for each in taken}
    assert any(each.capture_through_obstacles for each in drawn) == variants
    assert any(each.turn_rule != "default" for each in drawn) == variants


def test_logging_a_tier_shows_only_its_digest(folder):
    tier = sealed.seal(folder, [], variants=False)
    assert repr(tier) == f"SealedTier(digest={tier.digest!r})"


def test_a_damaged_file_is_never_drawn_over(tmp_path):
    (tmp_path / "final.json").write_text('{"environments": [{"k": 0.57')
    with pytest.raises(ArenaError, match="damaged"):
        sealed.seal(tmp_path, [], variants=False)
    assert (tmp_path / "final.json").read_text().endswith("0.57")
