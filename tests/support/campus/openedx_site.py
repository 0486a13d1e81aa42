"""The least Django site that runs `lti-consumer-xblock`: one course with one LTI component.

`openedx.py` runs it in its own environment. It supplies what the rest of Open edX would: users, the
component and its page. Launches, tokens, the roster and scores are served by the library's own views.
"""

import json
import sys
import threading
from socketserver import ThreadingMixIn
from types import SimpleNamespace
from wsgiref.simple_server import WSGIServer, make_server

import django
from django.conf import settings
from django.core.management import call_command
from django.core.wsgi import get_wsgi_application
from django.http import HttpResponse, JsonResponse
from django.urls import include, path
from django.utils.html import format_html

COURSE = "course-v1:Example+CS101+Fall"
COMPONENT = "block-v1:Example+CS101+Fall+type@lti_consumer+block@arena"
PAGE = """<!doctype html><title>Open edX course</title><link rel="icon" href="data:,">
<iframe title="Tool" name="tool" src="{}" width="1000" height="700"></iframe>"""

urlpatterns = []


def start_django(port):
    settings.configure(
        SECRET_KEY="for tests only",
        ALLOWED_HOSTS=["localhost", "127.0.0.1"],
        ROOT_URLCONF=__name__,
        INSTALLED_APPS=[
            "django.contrib.auth",
            "django.contrib.contenttypes",
            "lti_consumer.apps.LTIConsumerApp",
        ],
        DATABASES={
            "default": {
                "ENGINE": "django.db.backends.sqlite3",
                "NAME": "site.sqlite3",
                "ATOMIC_REQUESTS": True,
                "OPTIONS": {"init_command": "PRAGMA synchronous = OFF"},
            }
        },
        # Making the tables from the models is quicker than migrating.
        MIGRATION_MODULES=dict.fromkeys(["auth", "contenttypes", "lti_consumer"]),
        TEMPLATES=[{"BACKEND": "django.template.backends.django.DjangoTemplates", "APP_DIRS": True}],
        LOGGING_CONFIG=None,  # warnings and tracebacks go to stderr
        TIME_ZONE="UTC",
        LMS_ROOT_URL=f"http://localhost:{port}",
        PLATFORM_NAME="Example Open edX",
        USAGE_ID_PATTERN=r"(?P<usage_id>[^/]+)",
    )
    django.setup()
    call_command("migrate", run_syncdb=True, skip_checks=True, verbosity=0)


class Course:
    """The library's modules can be imported only once Django has started, so the methods import them."""

    def __init__(self, tool_url, ags_mode, personal):
        from lti_consumer import models
        from opaque_keys.edx.keys import UsageKey

        self.personal, self.members, self.numbers, self.published = personal, [], {}, {}
        location = UsageKey.from_string(COMPONENT)
        self.supply_the_rest_of_open_edx(location)
        models.CourseAllowPIISharingInLTIFlag.objects.create(course_id=location.course_key, enabled=personal)
        passport = models.Lti1p3Passport.objects.create(lti_1p3_tool_keyset_url=f"{tool_url}/lti/jwks")
        self.configuration = models.LtiConfiguration.objects.create(
            version=models.LtiConfiguration.LTI_1P3,
            config_store=models.LtiConfiguration.CONFIG_ON_DB,
            location=location,
            lti_1p3_passport=passport,
            lti_1p3_oidc_url=f"{tool_url}/lti/login",
            lti_1p3_launch_url=f"{tool_url}/lti/launch",
            lti_advantage_enable_nrps=True,
            lti_advantage_ags_mode=ags_mode,
        )

    def supply_the_rest_of_open_edx(self, location):
        from lti_consumer.plugin import compat

        component = SimpleNamespace(
            display_name="Othello Arena",
            weight=1.0,
            has_score=True,
            scope_ids=SimpleNamespace(usage_id=location),
            is_past_due=lambda: False,
            max_score=lambda: 1.0,
            set_user_module_score=lambda user, score, *_: self.published.update({user: score}),
        )
        compat.load_enough_xblock = compat.load_block_as_user = lambda _: component
        compat.get_course_members = lambda _: {member["id"]: member for member in map(self.row, self.members)}
        compat.batch_get_or_create_externalids = lambda _: {
            number: SimpleNamespace(external_user_id=user_id) for user_id, number in self.numbers.items()
        }
        compat.get_user_from_external_user_id = self.known_user

    def number(self, user):
        return self.numbers.setdefault(user["id"], len(self.numbers) + 1)

    def row(self, user):
        """Whoever is enrolled has the role of a student, beside any other."""
        roles = sorted({"student", user["role"]})
        return {"id": self.number(user), "name": user["name"], "email": user["email"], "roles": roles}

    def known_user(self, user_id):
        from lti_consumer.exceptions import LtiError

        if user_id not in self.numbers:
            raise LtiError("No user has this external id")
        return user_id

    def launch_data(self, user):
        from lti_consumer.data import Lti1p3LaunchData

        personal = {"name": user["name"], "email": user["email"]} if self.personal else {}
        return Lti1p3LaunchData(
            user_id=self.number(user),
            external_user_id=user["id"],
            user_role=user["role"],
            config_id=self.configuration.config_id,
            resource_link_id=COMPONENT,
            launch_presentation_document_target="iframe",
            context_id=COURSE,
            context_label=COURSE,
            context_type=["course_offering"],
            context_title="Artificial Intelligence - Example",
            **personal,
        )

    def login_url(self, user):
        from lti_consumer.api import get_lti_1p3_content_url

        return get_lti_1p3_content_url(self.launch_data(user))

    def page(self, request):
        return HttpResponse(format_html(PAGE, self.login_url(request.GET)))

    def login(self, request):
        return JsonResponse({"url": self.login_url(json.loads(request.body))})

    def values(self, request):
        from lti_consumer.api import get_lti_1p3_launch_info

        shown = get_lti_1p3_launch_info(SimpleNamespace(config_id=self.configuration.config_id))
        return JsonResponse(
            {
                "issuer": settings.LMS_ROOT_URL,
                "client_id": shown["client_id"],
                "deployment_id": shown["deployment_id"],
                "authorize_url": shown["oidc_callback"],
                "token_url": shown["token_url"],
                "jwks_url": shown["keyset_url"],
            }
        )

    def set_members(self, request):
        self.members = json.loads(request.body)
        for user in self.members:
            self.number(user)
        return HttpResponse(status=204)

    def scores(self, request):
        from lti_consumer.models import LtiAgsScore

        columns = ("user_id", "score_given", "score_maximum", "line_item__label")
        rows = LtiAgsScore.objects.order_by("id").values_list(*columns)
        names = ("user_id", "given", "maximum", "label")
        return JsonResponse([dict(zip(names, row, strict=True)) for row in rows], safe=False)

    def grades(self, request):
        return JsonResponse(self.published)


class Server(ThreadingMixIn, WSGIServer):
    """A browser opens connections before it needs them, and one would hold up a server without threads."""

    daemon_threads = True


def main(port, **options):
    start_django(port)
    course = Course(**options)
    urlpatterns.extend(
        [
            path("api/", include("lti_consumer.plugin.urls")),
            path("course", course.page),
            path("control/values", course.values),
            path("control/login", course.login),
            path("control/members", course.set_members),
            path("control/scores", course.scores),
            path("control/grades", course.grades),
        ]
    )
    application, sqlite_lock = get_wsgi_application(), threading.Lock()

    def one_at_a_time(environ, start_response):
        with sqlite_lock:
            return application(environ, start_response)

    make_server("127.0.0.1", port, one_at_a_time, Server).serve_forever()


if __name__ == "__main__":
    main(**json.loads(sys.argv[1]))
