"""The reference agents. An installed arena has only their hashes, in references.json.

To make that file again, run in a checkout: python -m arena_grading.similarity.references
"""

import dataclasses
import json

import numpy as np
import pygments

from arena_common.errors import ArenaError
from arena_common.files import installed_folder
from arena_grading.similarity import REFERENCES_FILE
from arena_grading.similarity.fingerprints import from_hashes, hash_runs
from arena_grading.similarity.matching import Work
from arena_grading.similarity.skeletons import Source, read_files, read_text

# The probe's skeleton ships with the hashes, to detect a Pygments version that tokenises differently.
_PROBE = """
@decorator.of(1)
class Name(Base):
    '''A docstring.'''

    def method(self, *values: int, **named: "str") -> float | None:  # a comment
        from .package import module as other
        text = f"{values[0]!r:>{width}} and {1 + 2:.1%}" + r"\\d" + "%s {0}\\n" + rb'bytes'.decode()
        return [0x1F, 1_000, 2.5e-3, 3j, ..., lambda x: x @ y // 2 if (z := x) is not None else ~x]
"""


def reference_agents() -> list[Work]:
    """Every reference agent, from the shipped hashes. Raises ArenaError if Pygments is incompatible."""
    shipped = json.loads(REFERENCES_FILE.read_bytes())
    if shipped["probe"] != read_text("probe.py", _PROBE).skeleton:
        raise ArenaError(
            f"Pygments {pygments.__version__} splits code differently from the version that fingerprinted "
            f"the reference agents; run `pip install pygments=={shipped['pygments']}` and restart the arena."
        )
    works = []
    for name, digits in shipped["agents"].items():
        hashes = np.array([int(each, 16) for each in digits.split()], np.uint64)
        works.append(Work(name, from_hashes(hashes), is_source=True))
    return works


def with_installed_sources() -> list[Work]:
    """The reference agents, with their source where this installation has it."""
    sources = installed_sources()
    return [dataclasses.replace(work, source=sources.get(work.name)) for work in reference_agents()]


def installed_sources() -> dict[str, Source]:
    """The examples and, in a checkout, the other agents, which no wheel has."""
    examples = installed_folder("arena_examples")
    agents = {path.name: [path] for path in sorted(examples.glob("*.py"))}
    if examples.parent.name == "agents":  # only in a checkout: in site-packages its siblings are not ours
        for entry in sorted(examples.parent.glob("*/agent.py")):
            # A file that two agents have counts as the first one's.
            seen = {path.read_bytes() for paths in agents.values() for path in paths}
            agents[entry.parent.name] = [
                path for path in entry.parent.glob("*.py") if path.read_bytes() not in seen
            ]
    return {
        name: read_files({path.name: path.read_bytes() for path in paths}) for name, paths in agents.items()
    }


def fresh_content() -> dict[str, object]:
    """The current content for references.json. The hashes are sorted, which hides the order of the code."""
    agents = {
        name: " ".join(f"{each:x}" for each in np.unique(hash_runs(source.skeleton)))
        for name, source in installed_sources().items()
    }
    return {"probe": read_text("probe.py", _PROBE).skeleton, "agents": agents}


if __name__ == "__main__":
    REFERENCES_FILE.write_text(
        json.dumps({"pygments": pygments.__version__, **fresh_content()}, indent=1) + "\n"
    )
