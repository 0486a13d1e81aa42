"""What the backup, restore and next-term commands print."""

import shlex

from arena_cli.output import print_fields, print_json, say
from arena_ops.backup.restore import Restored
from arena_ops.backup.save import Saved
from arena_ops.next_term import NextTerm


def print_saved(saved: Saved, as_json: bool) -> None:
    size = saved.path.stat().st_size
    secret = "the final's secret, " if saved.manifest.commitment else ""
    say(f"Keep it from students: it holds {secret}everyone's code and the arena's settings.")
    if as_json:
        print_json({"file": str(saved.path), "bytes": size, **saved.manifest.model_dump(mode="json")})
    else:
        print(f"Saved {saved.path} ({size / 1e6:.1f} MB).")


def say_left_out(restored: Restored, settings_file: str) -> None:
    for name in restored.left_out:
        say(f"The original's {name} was left out of {settings_file}.")


def print_restored(restored: Restored, next_command: str) -> None:
    made = restored.manifest.created_at
    print(f"Restored the arena as it was on {made:%Y-%m-%d at %H:%M %Z}. Next: {next_command}")


def print_next_term(made: NextTerm, as_json: bool) -> None:
    for name in made.left_out:
        say(f"This term's {name} was left out of next term's arena.toml.")
    if as_json:
        print_fields(made)
        return
    print(f"Made {made.home}. Entries that its final will be compared with: {made.earlier_entries}.")
    print("Staff sign in with GitHub as before, or within 7 days by these links:")
    print(*(f"  {handle}: {link}" for handle, link in made.sign_in_urls.items()), sep="\n")
    print(
        f"Next: stop this term's arena or give one another port, "
        f"and run: arena up --home {shlex.quote(made.home)}"
    )
