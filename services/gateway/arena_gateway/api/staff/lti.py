from arena_gateway.api.staff.operations import INSTRUCTOR, operation

GET_SETUP = operation(
    "GET", "/lti", "Lti.GetLtiSetup", INSTRUCTOR, "The values for the LMS, and the course that is connected."
)
BEGIN_REGISTRATION = operation(
    "POST", "/lti/registration", "Lti.BeginRegistration", INSTRUCTOR, "Make a dynamic registration address."
)
SET_PLATFORM = operation("POST", "/lti/platform", "Lti.SetPlatform", INSTRUCTOR, "Register the LMS by hand.")
CONNECT_COURSE = operation(
    "POST", "/lti/course", "Lti.ConnectCourse", INSTRUCTOR, "Connect the course whose launch showed the code."
)
REMOVE_PLATFORM = operation(
    "POST", "/lti/remove", "Lti.RemovePlatform", INSTRUCTOR, "Forget the LMS and the course."
)
