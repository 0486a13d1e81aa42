"""Write your own environments: python -m arena_client.envs --help"""

from __future__ import annotations

if __name__ == "__main__":
    import arena_client

    arena_client.prefer_standard_library()

import argparse
from pathlib import Path

from arena_client.boards import authoring
from arena_client.console import run_tool

FOLDER = Path("environments")


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m arena_client.envs", description="Your own environments.")
    commands = parser.add_subparsers(dest="command", required=True)
    new = commands.add_parser("new", help="write an environment to edit, or its next version")
    new.add_argument("name")
    new.add_argument("--dir", type=Path, default=FOLDER, help=f"default: {FOLDER}")
    new.add_argument("--size", default="8", help="such as 8 or 6x10")
    new.add_argument("--rule", action="store_true", help="with a rule.py in place of K")
    validate = commands.add_parser("validate", help="check every field, and play some random games")
    draw = commands.add_parser("draw", help="show the board and the rules")
    for command in (validate, draw):
        command.add_argument("folder", nargs="?", type=Path, default=FOLDER, help=f"default: {FOLDER}")
    draw.add_argument("--out", type=Path, metavar="FILE.svg", help="also write a picture")
    return parser.parse_args()


def main() -> int:
    options = parse()
    if options.command == "new":
        place = authoring.scaffold(options.dir, options.name, options.size, with_rule=options.rule)
        print(f"Wrote {place}. Edit it, then run: python -m arena_client.envs validate {place}")
        return 0
    is_drawing = options.command == "draw"
    for line in (
        authoring.draw(options.folder, options.out) if is_drawing else authoring.validate(options.folder)
    ):
        print(line)
    return 0


if __name__ == "__main__":
    run_tool(main)
