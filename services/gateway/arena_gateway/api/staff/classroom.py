from arena_gateway.api.staff.operations import ASSISTANT, operation

GET_OVERVIEW = operation(
    "GET",
    "/overview",
    "Classroom.GetOverview",
    ASSISTANT,
    "Where the term stands, and what needs a person next.",
)
LIST_CLASS = operation("GET", "/class", "Classroom.ListClass", ASSISTANT, "A row for each student.")
GET_STUDENT = operation(
    "GET", "/class/{handle}", "Classroom.GetStudent", ASSISTANT, "One student's row and runs."
)
