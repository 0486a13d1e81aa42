"""The stubs of the registry and the scheduler. A handler's `@callers` decides who may use each method."""

import grpc

from arena_proto.v1 import (
    classroom_pb2_grpc,
    competition_pb2_grpc,
    copying_pb2_grpc,
    final_pb2_grpc,
    gauntlet_pb2_grpc,
    grades_pb2_grpc,
    lti_pb2_grpc,
    matches_pb2_grpc,
    mystery_pb2_grpc,
    people_pb2_grpc,
    privacy_pb2_grpc,
    record_pb2_grpc,
    registry_pb2_grpc,
    replays_pb2_grpc,
    review_pb2_grpc,
    scheduler_pb2_grpc,
    sign_in_pb2_grpc,
    standings_pb2_grpc,
)


class RegistryStubs:
    def __init__(self, registry: grpc.aio.Channel) -> None:
        self.accounts = registry_pb2_grpc.AccountsStub(registry)
        self.signins = sign_in_pb2_grpc.SignInsStub(registry)
        self.lti = lti_pb2_grpc.LtiStub(registry)
        self.submissions = registry_pb2_grpc.SubmissionsStub(registry)
        self.competition = competition_pb2_grpc.CompetitionStub(registry)
        self.people = people_pb2_grpc.PeopleStub(registry)
        self.identities = privacy_pb2_grpc.IdentitiesStub(registry)
        self.similarity = copying_pb2_grpc.SimilarityStub(registry)
        self.review = review_pb2_grpc.ReviewStub(registry)


class ArenaStubs(RegistryStubs):
    def __init__(self, registry: grpc.aio.Channel, scheduler: grpc.aio.Channel) -> None:
        super().__init__(registry)
        self.final = final_pb2_grpc.FinalStub(scheduler)
        self.copying = copying_pb2_grpc.CopyingStub(scheduler)
        self.gauntlet = gauntlet_pb2_grpc.GauntletStub(scheduler)
        self.grades = grades_pb2_grpc.GradesStub(scheduler)
        self.classroom = classroom_pb2_grpc.ClassroomStub(scheduler)
        self.privacy = privacy_pb2_grpc.PrivacyStub(scheduler)
        self.friendlies = matches_pb2_grpc.FriendliesStub(scheduler)
        self.matches = matches_pb2_grpc.MatchesStub(scheduler)
        self.playoffs = matches_pb2_grpc.PlayoffsStub(scheduler)
        self.mysteries = mystery_pb2_grpc.MysteriesStub(scheduler)
        self.record = record_pb2_grpc.RecordStub(scheduler)
        self.rounds = scheduler_pb2_grpc.RoundsStub(scheduler)
        self.runs = scheduler_pb2_grpc.RunsStub(scheduler)
        self.standings = standings_pb2_grpc.StandingsStub(scheduler)
        self.replays = replays_pb2_grpc.ReplaysStub(scheduler)
        self.tiers = scheduler_pb2_grpc.TiersStub(scheduler)
