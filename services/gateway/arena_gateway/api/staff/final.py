from arena_gateway.api.staff.operations import ASSISTANT, INSTRUCTOR, operation

GET_FINAL = operation(
    "GET", "/final", "Final.GetFinal", ASSISTANT, "The final's stage, and what publishing waits for."
)
DRAW_FINAL = operation(
    "POST", "/final/draw", "Final.DrawFinal", INSTRUCTOR, "Draw and seal the final's environments."
)
PREVIEW_FINAL = operation(
    "POST",
    "/final/preview",
    "Final.PreviewFinal",
    ASSISTANT,
    "Who would enter the final now. It is refused as a start would be.",
)
START_FINAL = operation(
    "POST", "/final/start", "Final.StartFinal", INSTRUCTOR, "End uploads, and start the final."
)
CHANGE_ENTRY = operation(
    "POST", "/final/entries/{handle}", "Final.ChangeEntry", INSTRUCTOR, "Admit, replace or withdraw an entry."
)
PUBLISH_FINAL = operation(
    "POST", "/final/publish", "Final.PublishFinal", INSTRUCTOR, "Make the final's standings public."
)
REVEAL_FINAL = operation(
    "POST", "/final/reveal", "Final.RevealFinal", INSTRUCTOR, "Make the final's boards, K and games public."
)

COPYING_REPORT = operation(
    "GET", "/copying", "Copying.GetCopyingReport", ASSISTANT, "The similarity report, in pieces."
)
MARK_LOOKED = operation(
    "POST", "/copying/looks", "Similarity.MarkLooked", ASSISTANT, "Record a look at matches."
)
