"""An upload in the terminal. Every line of a student's is behind a number, so none can pass for ours."""

import shlex

from arena_common.net.readings import FileText, Reading
from arena_proto.v1.game_pb2 import Finding
from arena_proto.v1.review_pb2 import Upload


def show_reading(upload: Upload, reading: Reading) -> None:
    state = "active" if upload.active else "not active"
    reader = f"read by {upload.read_by}" if upload.HasField("read_by") else "unread"
    print(f"Submission {upload.id} by {upload.handle}: {upload.filename}")
    print(f"Smoke test: {upload.status}. It is {state}, and {reader}.")
    for finding in reading.findings:
        print(_words(finding))
    for content in reading.files:
        _show_file(upload.id, content)
    if opaque := [each.about for each in reading.files if each.about.kind == "opaque"]:
        print("\nOpaque files, which you may want to ask about:")
        for file in opaque:
            print(f"  {file.name}  {file.size:,} bytes  SHA-256 {file.sha256}")
    if not upload.HasField("read_by"):
        print(f"\nWhen you have read it: arena admin submissions mark-read {upload.id}")


def _show_file(upload_id: int, content: FileText) -> None:
    file = content.about
    kind = "OPAQUE" if file.kind == "opaque" else file.kind
    print(f"\n== {file.name} ({'entry, ' if file.entry else ''}{kind}, {file.size:,} bytes)")
    for note in file.notes:
        print(f"   {note}")
    for finding in content.findings_at_no_line():
        print(f"   {_words(finding)}")
    for number, line, findings in content.numbered_lines():
        print(f"{'!' if findings else ' '}{number:5} | {line.expandtabs()}")
        for finding in findings:
            print(f"       ^ {_words(finding)}")
    if file.cut:
        print(f"   Cut here. All of it: arena admin submissions read {upload_id} {shlex.quote(file.name)}")


def _words(finding: Finding) -> str:
    place = f", line {finding.line}" if finding.line else ""
    return f"{finding.severity.upper()}{place}: {finding.message}"
