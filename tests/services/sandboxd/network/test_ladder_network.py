"""Agents here connect only to the lab's own hosts. Every other range is checked by reading the rules."""

import errno
import json
import sys
from contextlib import asynccontextmanager
from ipaddress import ip_network

import grpc
import pytest

from arena_client.limits import Limits
from arena_client.screen.bundle import AgentCode, pack
from arena_grading.play.grader import open_grader
from arena_grading.play.smoke.run import run_smoke_test
from arena_ops.children import Service, running
from arena_proto.v1.sandboxd_pb2 import DescribeRequest
from arena_sandboxd.network.bridge import network_name
from tests.services.sandboxd.harness import fresh_settings, until
from tests.services.sandboxd.network import lab as hosts
from tests.support.agents import agent

pytestmark = pytest.mark.long

INTERFACES = "import socket; tell([name for _, name in socket.if_nameindex()])"
FETCH = f"""
    import socket, ssl, urllib.request
    def fetch(context):
        url = "https://{hosts.SITE_NAME}"
        try:
            return urllib.request.urlopen(url, context=context, timeout=20).read().decode()
        except OSError as error:
            return type(error.reason).__name__
    context = ssl.create_default_context()
    untrusted, authorities = fetch(context), len(context.get_ca_certs())
    context.load_verify_locations("ca.pem")
    with socket.socket() as other_port:
        tell([untrusted, authorities > 50, fetch(context), other_port.connect_ex(("RESOLVER", 8000))])
"""
REFUSED, UNREACHABLE = errno.ECONNREFUSED, errno.EHOSTUNREACH


@pytest.fixture(scope="module")
async def lab():
    with hosts.open_lab() as lab:
        await lab.start_docker()
        yield lab


@asynccontextmanager
async def with_network(lab, *, within=None, prefix=(), **changes):
    with fresh_settings(**{"sandbox": "docker", "ladder_network": True, **changes}) as settings:
        async with lab.sandboxd(settings, within=within, prefix=prefix) as client:
            client.name = network_name(settings.arena_id)
            yield client


async def runtime_of(sandboxd):
    return await sandboxd.stub.Describe(DescribeRequest())


async def assert_no_network(sandboxd, why):
    runtime = await runtime_of(sandboxd)
    assert not runtime.network
    assert why in runtime.network_problem
    assert await sandboxd.told_by(INTERFACES, network=True) == ["lo"]


async def assert_https_works(lab, sandboxd, resolver):
    files = {"ca.pem": (lab.folder / "ca.pem").read_bytes()}
    told = await sandboxd.told_by(FETCH.replace("RESOLVER", resolver), files, network=True)
    assert told == ["SSLCertVerificationError", True, "hello", REFUSED]


def traces(lab, name):
    listings = [lab.host.run("nft list ruleset"), lab.host.run("ip link"), json.dumps(lab.api.networks())]
    return [name in listing for listing in listings]


def address_of(lab, sandboxd):
    [member] = lab.api.inspect_network(sandboxd.name)["Containers"].values()
    return member["IPv4Address"].partition("/")[0]


@pytest.fixture(scope="class")
async def sandboxd(lab):
    lab.use_resolver(hosts.PRIVATE_RESOLVER)
    blocked = [f"{hosts.CAMPUS}/32", "10.1.0.0/16", "2001:db8::/32"]
    async with with_network(lab, ladder_blocked_ranges=blocked) as client:
        runtime = await runtime_of(client)
        assert (runtime.network, runtime.network_problem) == (True, "")
        yield client


class TestWithTheFilterUp:
    async def test_https_is_verified_and_a_private_resolver_answers_only_dns(self, lab, sandboxd):
        assert lab.host.reaches(hosts.PRIVATE_RESOLVER, 8000)
        await assert_https_works(lab, sandboxd, hosts.PRIVATE_RESOLVER)

    async def test_the_host_a_private_network_and_the_operators_ranges_are_refused(self, lab, sandboxd):
        gateway = lab.api.inspect_network(sandboxd.name)["IPAM"]["Config"][0]["Gateway"]
        docker0 = lab.host.run("ip -4 -brief address show docker0").split()[2].partition("/")[0]
        closed = [gateway, docker0, hosts.HOST_PUBLIC, hosts.HOST_PRIVATE, hosts.NEIGHBOUR, hosts.CAMPUS]
        targets = [(hosts.SITE, 8000), *((address, 8000) for address in closed), (hosts.HOST_PUBLIC, 8001)]
        # Port 8001 is forwarded, as Docker does for a port that a service publishes.
        lab.host.run(f"iptables -t nat -A PREROUTING -p tcp --dport 8001 -j DNAT --to {hosts.SITE}:8000")
        assert all(lab.host.reaches(address, 8000) for address in closed)
        body = f"""
            import socket
            socket.setdefaulttimeout(10)
            tell([socket.socket().connect_ex(target) for target in {targets}])
        """
        assert await sandboxd.told_by(body, network=True) == [0, *[REFUSED] * len(closed), UNREACHABLE]

    async def test_only_the_hosts_own_resolver_may_be_asked(self, sandboxd):
        body = f"""
            import socket
            def ask(address):
                with socket.socket(type=socket.SOCK_DGRAM) as udp:
                    udp.settimeout(20)
                    udp.connect((address, 53))
                    udp.send(bytes(13) + bytes([0, 1, 0, 1]))
                    return error_of(lambda: udp.recv(512))
            tell([ask("{hosts.PRIVATE_RESOLVER}"), ask("{hosts.HOST_PRIVATE}")])
        """
        assert await sandboxd.told_by(body, network=True) == [None, "EHOSTUNREACH"]

    async def test_nobody_reaches_a_sandbox_that_listens(self, lab, sandboxd):
        listen = """
            import socket
            self.door = socket.create_server(("", 8000))
            socket.create_connection((socket.gethostbyname("sandbox"), 8000))
        """
        # Without this Docker's own rule would keep them apart too, and hide a hole in ours.
        lab.host.run(f"iptables -I DOCKER-USER -o {sandboxd.name} -j ACCEPT")
        async with sandboxd.sandbox(listen, network=True) as listener:
            assert (await listener.act()).action == 7
            address = address_of(lab, sandboxd)
            knock = "import socket; socket.setdefaulttimeout(1); "
            knock += f"failed = socket.socket().connect_ex(('{address}', 8000))"
            assert await sandboxd.told_by(f"{knock}; tell(bool(failed))", network=True)
            lab.internet.run(f"ip route add {address} via {hosts.HOST_PUBLIC}")
            for outsider in (lab.internet, lab.host):
                assert outsider.run(f'{sys.executable} -c "{knock}; print(bool(failed))"') == "True\n"
            lab.internet.run(f"ip route delete {address}")
            await listener.stop()
        lab.host.run(f"iptables -D DOCKER-USER -o {sandboxd.name} -j ACCEPT")

    async def test_a_sandbox_has_no_ipv6_and_dockers_mtu(self, sandboxd):
        body = """
            paths = "/proc/net/if_inet6", "/sys/class/net/eth0/mtu"
            tell([open(path).read() for path in paths])
        """
        assert await sandboxd.told_by(body, network=True) == ["", "1400\n"]

    async def test_the_installed_rules_refuse_every_special_range(self, lab, sandboxd):
        table = json.loads(lab.host.run(f"nft --json list table inet {sandboxd.name}"))["nftables"]
        rules = [item["rule"] for item in table if "rule" in item]
        match, verdict = [rule["expr"] for rule in rules if rule["chain"] == "outward"][-1]
        assert match["match"]["left"] == {"payload": {"protocol": "ip", "field": "daddr"}}
        assert (match["match"]["op"], verdict) == ("==", {"goto": {"target": "refuse"}})
        refused = {
            ip_network(each if isinstance(each, str) else "{addr}/{len}".format(**each["prefix"]))
            for each in match["match"]["right"]["set"]
        }
        expected = (
            "0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 168.63.129.16 169.254.0.0/16 172.16.0.0/12 "
            "192.0.0.0/24 192.0.2.0/24 192.88.99.0/24 192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 "
            f"203.0.113.0/24 224.0.0.0/3 {hosts.CAMPUS}"
        )
        assert refused == set(map(ip_network, expected.split()))
        screen = lab.host.run(f"nft list chain inet {sandboxd.name} screen").splitlines()
        assert screen[2].strip() == "meta nfproto != ipv4 drop"
        assert "limit rate over 100/second" in screen[4]

    async def test_a_sandbox_of_the_final_has_no_network(self, sandboxd):
        assert await sandboxd.told_by(INTERFACES, network=True) == ["lo", "eth0"]
        assert await sandboxd.told_by(INTERFACES, network=False) == ["lo"]

    async def test_the_smoke_test_warns_an_agent_that_needs_the_network(self, lab, sandboxd):
        source = agent(top=f"import socket; socket.create_connection(('{hosts.SITE_NAME}', 8000))")
        code = AgentCode(pack({"agent.py": source.encode()}), "agent.py")
        settings = sandboxd.settings.model_copy(update={"secret_dir": lab.folder / "secret"})
        async with (
            running(Service("envd", settings, lab.folder), restart=False),
            open_grader(settings) as grader,
        ):
            report = await run_smoke_test(grader, code, Limits(trial_seconds=30_000))
        assert report.passed, report.problem
        [warning] = report.warnings
        assert "no network" in warning
        assert "gaierror" in warning


@pytest.mark.parametrize("resolver", [hosts.LOOPBACK_RESOLVER, hosts.HOST_PRIVATE])
async def test_dns_works_through_a_resolver_on_the_host_and_a_stop_leaves_nothing(lab, resolver):
    lab.use_resolver(resolver)
    async with with_network(lab) as sandboxd:
        await assert_https_works(lab, sandboxd, resolver)
        assert all(traces(lab, sandboxd.name))
    assert not any(traces(lab, sandboxd.name))


async def test_a_killed_sandboxd_is_swept_even_with_the_setting_off(lab):
    async with with_network(lab) as killed, killed.sandbox(network=True) as box:
        await box.pause()
        killed.process.kill()
        await killed.process.wait()
    assert all(traces(lab, killed.name))
    async with with_network(lab, arena_id=killed.settings.arena_id, ladder_network=False) as sandboxd:
        assert not any(traces(lab, killed.name))
        await assert_no_network(sandboxd, "")


async def test_no_network_without_the_right_to_change_the_firewall(lab):
    async with with_network(lab, prefix=["setpriv", "--bounding-set=-net_admin"]) as sandboxd:
        await assert_no_network(sandboxd, "CAP_NET_ADMIN")
        assert not any(traces(lab, sandboxd.name))


async def test_no_network_where_the_rules_would_land_in_another_namespace(lab):
    async with with_network(lab, within=lab.private) as sandboxd:
        await assert_no_network(sandboxd, "not in Docker's network namespace")
        assert not any(traces(lab, sandboxd.name))


async def test_no_network_where_nft_fails(lab, tmp_path):
    (tmp_path / "nft").write_text("#!/bin/sh\necho 'Operation not supported' >&2; exit 1\n")
    (tmp_path / "nft").chmod(0o755)
    async with with_network(lab, prefix=["env", f"PATH={tmp_path}"]) as sandboxd:
        await assert_no_network(sandboxd, "nft failed (Operation not supported)")
        assert not any(traces(lab, sandboxd.name))


async def test_no_network_once_it_is_pruned(lab):
    async with with_network(lab) as sandboxd:
        lab.api.remove_network(sandboxd.name)
        assert await sandboxd.told_by(INTERFACES, network=True) == ["lo"]
        assert "was removed" in (await runtime_of(sandboxd)).network_problem
    assert not any(traces(lab, sandboxd.name))


async def test_a_firewall_reload_cuts_the_network_off_and_blames_no_agent(lab):
    """Last, as the reload takes Docker's rules too."""
    async with (
        with_network(lab) as sandboxd,
        sandboxd.sandbox(network=True) as running_box,
        sandboxd.sandbox(network=True) as paused,
        sandboxd.sandbox(network=False) as offline,
    ):
        await paused.pause()
        lab.host.run("nft add table inet unrelated")
        assert await sandboxd.told_by(INTERFACES, network=True) == ["lo", "eth0"]

        lab.host.run("nft flush ruleset")
        await until(lambda: not lab.host.run(f"ip link show {sandboxd.name} up"))
        for ending in (running_box.record, paused.stop):
            with pytest.raises(grpc.aio.AioRpcError, match="lost its network") as refusal:
                await ending()
            assert refusal.value.code() == grpc.StatusCode.UNAVAILABLE
        assert (await offline.act()).action == 7
        await assert_no_network(sandboxd, "rules were removed or changed")
    assert not any(traces(lab, sandboxd.name))
