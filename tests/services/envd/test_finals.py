"""The envelope in which the final goes from one envd to another."""

import pytest

from arena_client.boards import draw
from arena_common.net.certificates import issue_certificates
from arena_common.net.rpc import Refusal
from arena_envd.finals import Finals
from arena_grading.record import sealed
from arena_proto.v1.envd_pb2 import Envelope


@pytest.fixture
def envd(tmp_path):
    issue_certificates(tmp_path / "tls")

    def envd(folder, role="envd", padding=b""):
        return Finals(tmp_path / folder, (tmp_path / "tls" / f"{role}.key").read_bytes() + padding)

    return envd


@pytest.fixture
def tier(tmp_path, monkeypatch):
    monkeypatch.setattr(draw, "is_playable", lambda *_: True)  # judging boards takes seconds
    return sealed.seal(tmp_path / "main", [], variants=False)


def test_another_envd_opens_it_and_writes_nothing(tmp_path, envd, tier):
    added = envd("added", padding=b"\n")
    assert added.find(tier.digest) is None
    added.take(envd("main").wrap(tier.digest))
    assert (added.find(tier.digest), added.find("another")) == (tier, None)
    assert not (tmp_path / "added").exists()


@pytest.mark.parametrize("role", ["worker", "sandboxd", "scheduler"])
def test_no_other_key_opens_or_makes_one(envd, tier, role):
    for sender, receiver in (("envd", role), (role, "envd")):
        with pytest.raises(Refusal, match=r"same envd\.key"):
            envd("added", receiver).take(envd("main", sender).wrap(tier.digest))


def test_a_damaged_one_is_refused(envd, tier):
    whole = envd("main").wrap(tier.digest)
    for damaged in (Envelope(), Envelope(nonce=whole.nonce, ciphertext=whole.ciphertext[1:])):
        with pytest.raises(Refusal, match="can't open"):
            envd("added").take(damaged)


def test_only_the_published_final_is_sent(envd, tier):
    for folder, digest in (("main", "another"), ("added", tier.digest)):
        with pytest.raises(Refusal, match="from a backup"):
            envd(folder).wrap(digest)
