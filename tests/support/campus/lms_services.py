"""What a tool calls at an LMS stand-in: the token endpoint, the roster (NRPS) and the gradebook (AGS)."""

import asyncio
import itertools
import secrets
import time
from datetime import datetime

import aiohttp
from aiohttp import web
from joserfc import jwt
from joserfc.errors import JoseError
from joserfc.jwk import KeySet
from yarl import URL

SCOPES = {
    "members": "https://purl.imsglobal.org/spec/lti-nrps/scope/contextmembership.readonly",
    "line_items": "https://purl.imsglobal.org/spec/lti-ags/scope/lineitem",
    "read_line_items": "https://purl.imsglobal.org/spec/lti-ags/scope/lineitem.readonly",
    "results": "https://purl.imsglobal.org/spec/lti-ags/scope/result.readonly",
    "scores": "https://purl.imsglobal.org/spec/lti-ags/scope/score",
}
MEMBERS_TYPE = "application/vnd.ims.lti-nrps.v2.membershipcontainer+json"
LINE_ITEMS_TYPE = "application/vnd.ims.lis.v2.lineitemcontainer+json"
LINE_ITEM_TYPE = "application/vnd.ims.lis.v2.lineitem+json"
SCORE_TYPE = "application/vnd.ims.lis.v1.score+json"
ASSERTION_TYPE = "urn:ietf:params:oauth:client-assertion-type:jwt-bearer"
ACTIVITY_PROGRESS = ("Initialized", "Started", "InProgress", "Submitted", "Completed")
GRADING_PROGRESS = ("FullyGraded", "Pending", "PendingManual", "Failed", "NotReady")


class Services:
    """The part of `Lms` that needs an access token. Line items are known by their numbers, from 1."""

    def __init__(self):
        self.line_items = {}  # by number
        self.gradebook = {}  # (label, user id): points, scaled to the line item's maximum
        self.score_posts = []  # each score that was read, with its item's `label` and the reply's `status`
        self.calls = []  # (method, path, status) of every call to the token endpoint or a service
        self.most_in_flight = 0

        self.throttle_every, self.throttle_status, self.retry_after = None, 429, None
        self.down_after_scores = None  # once it has accepted this many in all, every call gets 503
        self.replies_to_drop = 0  # it accepts this many of the next scores, but hangs up on them
        self.lists_inactive = False  # NRPS allows it, but Canvas and Moodle leave such members out
        self.token_seconds = 3600
        self.latency = 0.002  # without it, parallel calls would never overlap

        self.tokens, self.used_jtis, self.timestamps = {}, set(), {}
        self._in_flight, self._accepted_scores = 0, 0
        self._item_numbers, self._service_calls = itertools.count(1), itertools.count(1)

    @property
    def members_url(self):
        return self.url + self.PATHS["members"]

    @property
    def line_items_url(self):
        return self.url + self.PATHS["line_items"] + self.QUERY

    def expire_tokens(self):
        self.tokens.clear()

    def add_line_item(self, label, maximum=100, **fields):
        number = next(self._item_numbers)
        url = self.url + self.PATHS["line_item"].format(number=number) + self.QUERY
        self.line_items[number] = {**fields, "id": url, "label": label, "scoreMaximum": maximum}
        return number

    def routes(self):
        paths, read_items = self.PATHS, ("line_items", "read_line_items")
        return [
            web.post(paths["token"], self._watched(self.grant)),
            web.get(paths["members"], self._service(self.list_members, "members")),
            web.get(paths["line_items"], self._service(self.list_line_items, *read_items)),
            web.post(paths["line_items"], self._service(self.create_line_item, "line_items")),
            web.get(paths["line_item"], self._service(self.show_line_item, *read_items)),
            web.put(paths["line_item"], self._service(self.change_line_item, "line_items")),
            web.post(paths["line_item"] + "/scores", self._service(self.post_score, "scores")),
        ]

    def _watched(self, handler):
        async def watched(request):
            self._in_flight += 1
            self.most_in_flight = max(self.most_in_flight, self._in_flight)
            try:
                await asyncio.sleep(self.latency)
                down = self.down_after_scores is not None and self._accepted_scores >= self.down_after_scores
                reply = web.Response(status=503, text="Down") if down else await handler(request)
            finally:
                self._in_flight -= 1
            self.calls.append((request.method, request.path, reply.status))
            return reply

        return watched

    def _service(self, handler, *scope_names):
        async def guarded(request):
            if self.throttle_every and next(self._service_calls) % self.throttle_every == 0:
                headers = {"X-Rate-Limit-Remaining": "0.0"}
                headers |= {} if self.retry_after is None else {"Retry-After": str(self.retry_after)}
                text = f"{self.throttle_status} (Rate Limit Exceeded)"
                return web.Response(status=self.throttle_status, text=text, headers=headers)
            token = request.headers.get("Authorization", "").removeprefix("Bearer ")
            scopes, expiry = self.tokens.get(token, ((), 0))
            if time.time() > expiry or not any(SCOPES[name] in scopes for name in scope_names):
                return self.refusal(401, "The access token is unknown, has expired or lacks the scope")
            if "number" in request.match_info and _number(request) not in self.line_items:
                return self.refusal(404, "There is no such line item")
            if (refusal := self.check_request(request)) is not None:
                return refusal
            return await handler(request)

        return self._watched(guarded)

    async def grant(self, request):
        form = await request.post()
        if (form.get("grant_type"), form.get("client_assertion_type")) != (
            "client_credentials",
            ASSERTION_TYPE,
        ):
            return web.json_response({"error": "unsupported_grant_type"}, status=400)
        if wrong := await self._wrong_in_assertion(form.get("client_assertion", "")):
            described = f"Missing or wrong: {', '.join(wrong)}"
            return web.json_response({"error": "invalid_client", "error_description": described}, status=400)
        if not (scopes := self.granted_scopes(form.get("scope", "").split())):
            return web.json_response({"error": "invalid_scope"}, status=400)
        token = secrets.token_hex(16)
        self.tokens[token] = scopes, time.time() + self.token_seconds
        granted = {"access_token": token, "token_type": "Bearer", "expires_in": self.token_seconds}
        return web.json_response(granted | {"scope": " ".join(scopes)})

    async def _wrong_in_assertion(self, assertion):
        url = URL(self.tool["jwks_uri"])
        assert url.host in ("127.0.0.1", "localhost"), "a test reaches only loopback"
        try:
            async with aiohttp.request("GET", url, allow_redirects=False) as reply:
                keys = KeySet.import_key_set(await reply.json())
            token = jwt.decode(assertion, keys, algorithms=["RS256"])
        except (aiohttp.ClientError, JoseError, ValueError) as error:
            return [f"signature ({error!r})"]
        claims, now = token.claims, time.time()
        audiences = claims["aud"] if isinstance(claims.get("aud"), list) else [claims.get("aud")]
        checks = {
            "kid": token.header.get("kid"),
            "iss": claims.get("iss") == self.client_id,
            "sub": claims.get("sub") == self.client_id,
            "aud": self.values["token_url"] in audiences,
            "iat": _is_number(claims.get("iat")) and now - 300 < claims["iat"] < now + 30,
            "exp": _is_number(claims.get("exp")) and now < claims["exp"],
            "jti": claims.get("jti") and claims["jti"] not in self.used_jtis,
        }
        self.used_jtis.add(claims.get("jti"))
        return [name for name, passed in checks.items() if not passed]

    async def list_members(self, request):
        enrolled = [person for person in self.people if person.role != "admin"]
        listed = [person for person in enrolled if person.status == "Active" or self.lists_inactive]
        people, headers = self.page_of(request, listed, self.MEMBERS_A_PAGE)
        members = [self.member(person, request) for person in people]
        body = {"id": str(request.url), "context": self.context, "members": members}
        return web.json_response(body, headers=headers, content_type=MEMBERS_TYPE)

    async def list_line_items(self, request):
        items = list(self.line_items.values())
        filters = {"tag": "tag", "resource_id": "resourceId", "resource_link_id": "resourceLinkId"}
        for parameter, field in filters.items():
            if parameter in request.query:
                items = [item for item in items if item.get(field) == request.query[parameter]]
        items, headers = self.page_of(request, items, self.LINE_ITEMS_A_PAGE)
        return web.json_response(items, headers=headers, content_type=LINE_ITEMS_TYPE)

    async def create_line_item(self, request):
        """Nothing stops a second item with the same label or `resourceId`."""
        fields = await request.json()
        if not fields.get("label") or not _is_number(fields.get("scoreMaximum")):
            return self.refusal(400, "A line item needs a label and a scoreMaximum")
        if fields.get("resourceLinkId", self.resource_link_id) != self.resource_link_id:
            return self.refusal(404, "There is no such resource link")
        number = self.add_line_item(fields.pop("label"), fields.pop("scoreMaximum"), **fields)
        return web.json_response(self.line_items[number], status=201, content_type=LINE_ITEM_TYPE)

    async def show_line_item(self, request):
        return web.json_response(self.line_items[_number(request)], content_type=LINE_ITEM_TYPE)

    async def change_line_item(self, request):
        item = self.line_items[_number(request)]
        item.update(await request.json(), id=item["id"])
        return await self.show_line_item(request)

    async def post_score(self, request):
        number, score = _number(request), await request.json()
        reply = self._take_score(number, score)
        self.score_posts.append({**score, "label": self.line_items[number]["label"], "status": reply.status})
        if reply.status == 200:
            self._accepted_scores += 1
            if self.replies_to_drop:
                self.replies_to_drop -= 1
                request.transport.abort()
        return reply

    def _take_score(self, number, score):
        user_id, item, timestamp = (
            score.get("userId"),
            self.line_items[number],
            _moment(score.get("timestamp")),
        )
        checks = {
            "userId": user_id,
            "timestamp": timestamp,
            "activityProgress": score.get("activityProgress") in ACTIVITY_PROGRESS,
            "gradingProgress": score.get("gradingProgress") in GRADING_PROGRESS,
            **{name: _is_number(score[name]) for name in ("scoreGiven", "scoreMaximum") if name in score},
        }
        if wrong := [name for name, passed in checks.items() if not passed]:
            return self.refusal(400, f"Missing or wrong: {', '.join(wrong)}")
        gradable = any(
            person.user_id == user_id
            and person.status == "Active"
            and person.role in ("student", "test_student")
            for person in self.people
        )
        last = self.timestamps.get((number, user_id))
        if (refusal := self.check_score(number, score, gradable, timestamp, last)) is not None:
            return refusal
        self.timestamps[number, user_id] = timestamp
        if "scoreGiven" not in score:
            self.gradebook.pop((item["label"], user_id), None)
        else:
            self.record(item, score, score["scoreGiven"] * item["scoreMaximum"] / score["scoreMaximum"])
        return self.score_accepted(item)


def _number(request):
    return int(request.match_info["number"])


def _is_number(value):
    return isinstance(value, int | float) and not isinstance(value, bool)


def _moment(text):
    """Seconds since the epoch, or None unless it is ISO 8601 with a time zone."""
    try:
        moment = datetime.fromisoformat(text)
    except (TypeError, ValueError):
        return None
    return moment.timestamp() if moment.tzinfo and "T" in text else None
