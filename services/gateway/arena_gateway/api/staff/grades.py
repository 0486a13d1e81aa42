from arena_gateway.api.staff.operations import ASSISTANT, INSTRUCTOR, operation

GET_GRADES = operation(
    "GET", "/grades", "Grades.GetGradeSheet", ASSISTANT, "Everyone's grade, once the final has finished."
)
ADJUST_GRADE = operation(
    "POST", "/grades/adjustments", "Grades.AdjustGrade", INSTRUCTOR, "Set one score by hand, or undo that."
)
RELEASE_GRADES = operation(
    "POST", "/grades/release", "Grades.ReleaseGrades", INSTRUCTOR, "Let each student see their own grade."
)
WITHHOLD_GRADES = operation(
    "POST", "/grades/withhold", "Grades.WithholdGrades", INSTRUCTOR, "Hide grades from students again."
)
EXPORT_GRADES = operation(
    "POST",
    "/grades/export",
    "Grades.ExportGrades",
    INSTRUCTOR,
    "The grades as CSV, plain or for Canvas or Moodle.",
)
PLAY_REFERENCES = operation(
    "POST",
    "/grades/references",
    "Grades.PlayReferences",
    INSTRUCTOR,
    "Have reference agents play the final. They count for nobody.",
)
SET_SCALE = operation(
    "POST",
    "/grades/scale",
    "Grades.SetScale",
    INSTRUCTOR,
    "Set the letters, by numbers or against reference agents.",
)
LIST_REGRADES = operation(
    "GET", "/regrades", "Grades.ListRegrades", ASSISTANT, "Regrade requests, the unanswered first."
)
ANSWER_REGRADE = operation(
    "POST", "/regrades/{id}", "Grades.AnswerRegrade", ASSISTANT, "Answer a regrade request."
)
