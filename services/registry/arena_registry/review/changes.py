"""What an upload changes in its owner's previous one, or in the template."""

import difflib
import io
import zipfile

from arena_client.screen.syntax import decode_source
from arena_grading.uploads.student_text import is_source, visible
from arena_proto.v1 import review_pb2 as pb

# Per side, over all files. difflib can take quadratic time.
MAX_LINES, MAX_BYTES = 4000, 400_000


def compare(old: bytes, old_entry: str, new: bytes, new_entry: str) -> list[pb.Changes.File]:
    """The two entry files are compared whatever their names. Files that are the same are left out."""
    with zipfile.ZipFile(io.BytesIO(old)) as before, zipfile.ZipFile(io.BytesIO(new)) as after:
        old_paths = {path: path for path in before.namelist()}
        if old_entry not in after.namelist() and new_entry not in old_paths:
            old_paths[new_entry] = old_paths.pop(old_entry)
        new_paths, files = set(after.namelist()), []
        lines_left, bytes_left = MAX_LINES, MAX_BYTES
        for path in sorted(new_paths | old_paths.keys(), key=lambda path: (path != new_entry, path)):
            was = before.read(old_paths[path]) if path in old_paths else None
            now = after.read(path) if path in new_paths else None
            if was == now:
                continue
            state = "added" if was is None else "removed" if now is None else "changed"
            file, sides = pb.Changes.File(name=visible(path), state=state), (was or b"", now or b"")
            size = max(map(len, sides))
            if is_source(path) and size <= bytes_left:
                old_lines, new_lines = (visible(decode_source(path, side)).splitlines() for side in sides)
                if (count := max(len(old_lines), len(new_lines))) <= lines_left:
                    lines_left, bytes_left = lines_left - count, bytes_left - size
                    file.lines.extend(list(difflib.unified_diff(old_lines, new_lines, lineterm=""))[2:])
                    file.compared = True
            files.append(file)
    return files
