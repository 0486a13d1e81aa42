from arena_gateway.api.staff.operations import ASSISTANT, INSTRUCTOR, operation

CHANGE_SETTINGS = operation(
    "POST", "/settings", "Competition.ChangeTerms", INSTRUCTOR, "Change or reset settings."
)
LIST_EXTENSIONS = operation(
    "GET",
    "/extensions",
    "Competition.ListExtensions",
    ASSISTANT,
    "Students' extensions and sections' deadlines.",
)
EXTEND = operation(
    "POST",
    "/extensions/{handle}",
    "Competition.ExtendDeadline",
    ASSISTANT,
    "Give, end or remove an extension.",
)
SET_SECTION_DEADLINE = operation(
    "POST",
    "/sections",
    "Competition.SetSectionDeadline",
    INSTRUCTOR,
    "Give a section its own deadline, or remove that.",
)
