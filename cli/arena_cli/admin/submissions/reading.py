"""An upload in the terminal. Every line of a student's is behind a number, so none can pass for ours."""

import shlex

from arena_cli.admin.session import Fields
from arena_common.readings import findings_at_no_line, numbered_lines


def show_reading(upload: Fields) -> None:
    state = "active" if upload["active"] else "not active"
    reader = f"read by {upload['read_by']}" if "read_by" in upload else "unread"
    print(f"Submission {upload['id']} by {upload['handle']}: {upload['filename']}")
    print(f"Smoke test: {upload['status']}. It is {state}, and {reader}.")
    for finding in upload["findings"]:
        print(_words(finding))
    for file in upload["files"]:
        _show_file(upload["id"], file)
    if opaque := [file for file in upload["files"] if file["kind"] == "opaque"]:
        print("\nOpaque files, which you may want to ask about:")
        for file in opaque:
            print(f"  {file['name']}  {file['size']:,} bytes  SHA-256 {file['sha256']}")
    if "read_by" not in upload:
        print(f"\nWhen you have read it: arena admin submissions mark-read {upload['id']}")


def _show_file(upload_id: int, file: Fields) -> None:
    kind = "OPAQUE" if file["kind"] == "opaque" else file["kind"]
    print(f"\n== {file['name']} ({'entry, ' if file['entry'] else ''}{kind}, {file['size']:,} bytes)")
    for note in file["notes"]:
        print(f"   {note}")
    for finding in findings_at_no_line(file):
        print(f"   {_words(finding)}")
    for number, line, findings in numbered_lines(file):
        print(f"{'!' if findings else ' '}{number:5} | {line.expandtabs()}")
        for finding in findings:
            print(f"       ^ {_words(finding)}")
    if file["cut"]:
        print(f"   Cut here. All of it: arena admin submissions read {upload_id} {shlex.quote(file['name'])}")


def _words(finding: Fields) -> str:
    place = f", line {finding['line']}" if finding["line"] else ""
    return f"{finding['severity'].upper()}{place}: {finding['message']}"
