from arena_gateway.api.staff.operations import ASSISTANT, operation

UPLOAD = "/uploads/{id}"

LIST_UPLOADS = operation("GET", "/uploads", "Review.ListUploads", ASSISTANT, "Uploads, newest first.")
GET_UPLOAD = operation("GET", UPLOAD, "Review.GetUpload", ASSISTANT, "An upload, and how its review stands.")
READ_FILES = operation(
    "POST",
    f"{UPLOAD}/files",
    "Review.ReadFiles",
    ASSISTANT,
    "An upload's files as text, in pieces.",
    total={"lines": 100_000, "characters": 5_000_000},
)
GET_CHANGES = operation(
    "GET",
    f"{UPLOAD}/changes",
    "Review.GetChanges",
    ASSISTANT,
    "What it changes in the previous upload, or in the template.",
)
LIST_NOTES = operation(
    "GET", f"{UPLOAD}/notes", "Review.ListNotes", ASSISTANT, "Its notes, questions and answers."
)
ADD_NOTE = operation(
    "POST",
    f"{UPLOAD}/notes",
    "Review.AddNote",
    ASSISTANT,
    "Add a note for staff, or ask its owner a question.",
)
MARK_READ = operation(
    "POST", f"{UPLOAD}/read", "Submissions.MarkRead", ASSISTANT, "Record that you have read it."
)
RETEST = operation(
    "POST",
    f"{UPLOAD}/retest",
    "Submissions.Retest",
    ASSISTANT,
    "Test a failed upload again. It keeps its time.",
)
