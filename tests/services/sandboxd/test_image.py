"""Reading what Docker says while it builds the grader."""

import json
from unittest.mock import Mock

import pytest

from arena_common.errors import ArenaError
from arena_sandboxd.backends import image


@pytest.mark.parametrize("step", ["import", "build"])
@pytest.mark.parametrize(
    ("event", "words"),
    [
        ({"errorDetail": {"message": "no space"}}, "no space"),
        ({"errorDetail": {"message": "no space"}, "error": "no space"}, "no space"),
        ({"error": "no space"}, "no space"),
        ({"errorDetail": {"code": 1}}, "gave no reason"),
    ],
)
def test_a_failure_is_seen_in_either_of_dockers_fields(monkeypatch, step, event, words):
    """The engine is a mock, since a real one can't be told which to send."""
    api = Mock()
    api.info.return_value = {"Architecture": "x86_64"}
    api.import_image_from_file.return_value = json.dumps(event if step == "import" else {"status": "id"})
    api.build.return_value = [{"stream": "Step 1"}, event]
    monkeypatch.setattr(image, "connect", lambda: api)
    monkeypatch.setattr(image, "_fetch_wheel", lambda *_: None)
    monkeypatch.setattr(image.python_root, "stage_python", lambda root: root.mkdir())
    with pytest.raises(ArenaError, match=f"can't be built: .*{words}"):
        image.build_image("grader", base="local" if step == "import" else None)
