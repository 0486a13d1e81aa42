"""A cluster's folder, and what Helm renders from it. Network policies are only read, never enforced."""

import base64
import json
import shutil
import subprocess

import pytest
import yaml

from arena_common.errors import ArenaError
from arena_common.settings import load_settings
from arena_ops.deploy import kubectl
from arena_ops.deploy.cluster import Cluster
from arena_ops.deploy.compose import Deployment
from arena_ops.deploy.folder import PASSWORDS
from tests.support.arena import cli, one_line_error
from tests.support.machine.needs import missing

OAUTH_SECRET = 'it\'s-$(planted)-{{a}}-"secret"\\'
SETTINGS = f"""\
public_url = "https://arena.example.edu"
github_client_id = "123"
github_client_secret = {json.dumps(OAUTH_SECRET)}
[limits]
budget = 9
"""
COMPONENT = "app.kubernetes.io/component"
WORKER_POD = ("worker", "envd", "sandboxd")


class Rendered:
    def __init__(self, cluster, *options):
        if not shutil.which("helm"):
            missing("Helm is not installed")
        command = ["helm", "template", *cluster.helm_arguments, "--set=image=arena:1", *options]
        done = subprocess.run([*command, "--kube-version=1.30.0"], capture_output=True, text=True)
        if done.returncode:
            raise ArenaError(done.stderr)
        self.cluster = cluster
        self.objects = list(filter(None, yaml.load_all(done.stdout, yaml.CSafeLoader)))
        templates = [each["spec"]["template"] for each in self.objects if "template" in each.get("spec", {})]
        self.templates = {each["metadata"]["labels"][COMPONENT]: each for each in templates}
        self.pods = {name: each["spec"] for name, each in self.templates.items()}
        self.containers = {
            (name, container["name"]): container
            for name, pod in self.pods.items()
            for container in (*pod.get("initContainers", ()), *pod["containers"])
        }

    def all(self, kind):
        return {each["metadata"]["name"]: each for each in self.objects if each["kind"] == kind}

    def secret(self, name):
        return {
            key: base64.b64decode(text).decode() for key, text in self.all("Secret")[name]["data"].items()
        }

    def mounts(self, pod, name):
        """The volumes that a container has, by where. A claim's is only its name."""
        volumes = {each["name"]: each for each in self.pods[pod]["volumes"]}
        mounts = self.containers[pod, name].get("volumeMounts", ())
        return {each["mountPath"]: volumes.get(each["name"], {}) | each for each in mounts}

    def told(self, pod, name):
        """The text of every secret that reaches a container."""
        secrets = [each["secretRef"]["name"] for each in self.containers[pod, name].get("envFrom", ())]
        secrets += [
            each["secret"]["secretName"] for each in self.mounts(pod, name).values() if "secret" in each
        ]
        return "\n".join(text for secret in secrets for text in self.secret(secret).values())

    def allowed(self, direction):
        """(pod, peer, port) for each rule. Each pod must have a policy, or it would be open to all."""
        rules = set()
        policies = {
            each["spec"]["podSelector"]["matchLabels"][COMPONENT]: each["spec"]
            for each in self.all("NetworkPolicy").values()
        }
        for pod, template in self.templates.items():
            policy = policies[pod]
            assert policy["podSelector"] == {"matchLabels": template["metadata"]["labels"]}
            assert policy["policyTypes"] == ["Ingress", "Egress"]
            for rule in policy[direction] or ():
                for peer in rule.get("from" if direction == "ingress" else "to") or [None]:
                    rules |= {(pod, self._named(peer), port["port"]) for port in rule["ports"]}
        return rules

    def _named(self, peer):
        match peer:
            case None:
                return "anywhere"
            case {"ipBlock": {"cidr": addresses}}:
                return addresses
            case {"namespaceSelector": {"matchLabels": labels}}:
                return "namespace " + ",".join(labels.values())
        [name] = (name for name, each in self.templates.items() if peer == self._selecting(each))
        return name

    @staticmethod
    def _selecting(template):
        return {"podSelector": {"matchLabels": template["metadata"]["labels"]}}


def prepared(path, settings=SETTINGS):
    path.mkdir(exist_ok=True)
    (path / "arena.toml").write_text(settings)
    cluster = Cluster(path)
    cluster.prepare()
    return cluster


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    return prepared(tmp_path_factory.mktemp("cluster"))


@pytest.fixture(scope="module")
def whole(cluster):
    return Rendered(cluster)


@pytest.fixture
def workers_only(deployment, tmp_path):
    deployment.add_machine(rented := Cluster(tmp_path / "rented"), "192.0.2.5")
    rented.prepare()
    return Rendered(rented)


def secrets_in(text, folder):
    planted = {name: folder.variables()[name] for name in PASSWORDS} | {"OAUTH": OAUTH_SECRET}
    planted |= {key.name: key.read_text() for key in folder.tls.glob("*/*.key")}
    return {name for name, secret in planted.items() if secret in text}


def test_each_container_is_told_only_its_own_secrets(whole, cluster):
    registry, scheduler = {"registry.key", "REGISTRY_PASSWORD"}, {"scheduler.key", "SCHEDULER_PASSWORD"}
    worker = {"worker.key", "SCHEDULER_PASSWORD"}
    assert {place: secrets_in(whole.told(*place), cluster) for place in whole.containers} == {
        ("gateway", "gateway"): {"gateway.key", "OAUTH"},
        ("registry", "await-database"): registry,
        ("registry", "registry"): registry,
        ("scheduler", "await-database"): scheduler,
        ("scheduler", "scheduler"): scheduler,
        ("envd", "envd"): {"envd.key"},
        ("worker", "await-database"): worker,
        ("worker", "worker"): worker,
        ("worker", "envd"): {"envd.key"},
        ("worker", "sandboxd"): {"sandboxd.key"},
        ("postgres", "postgres"): {"postgres.key", "OWNER_PASSWORD"},
        ("migrate", "await-postgres"): set(),
        ("migrate", "migrate"): set(PASSWORDS),
    }
    assert (
        secrets_in(json.dumps([each for each in whole.objects if each["kind"] != "Secret"]), cluster) == set()
    )
    assert "admin" not in json.loads((cluster.path / "prepared.json").read_text())["prepared"]["tls"]


def test_each_service_reads_its_settings_as_they_were_written(whole, monkeypatch):
    def read(service):
        with monkeypatch.context() as patch:
            for name, value in whole.secret(service).items():
                patch.setenv(name, value)
            return load_settings()

    gateway, registry, sandboxd = map(read, ("gateway", "registry", "sandboxd"))
    assert (gateway.github_client_id, gateway.github_client_secret) == ("123", OAUTH_SECRET)
    assert (registry.limits, registry.site_url) == ({"budget": 9}, "https://arena.example.edu")
    assert (sandboxd.sandbox, sandboxd.claim_cpus, sandboxd.league_memory_mib) == ("bubblewrap", 2, 2048)
    assert (read("worker").address("envd"), read("scheduler").address("envd")) == (
        "127.0.0.1:7001",
        "envd:7001",
    )
    assert len({read(name).metrics_port for name in WORKER_POD}) == 3


def test_only_sandboxds_container_has_raised_rights(whole):
    confined = {"readOnlyRootFilesystem": True, "allowPrivilegeEscalation": False}
    rights = {place: each["securityContext"] for place, each in whole.containers.items()}
    raised = rights.pop(("worker", "sandboxd"))
    assert all(each == confined | {"capabilities": {"drop": ["ALL"]}} for each in rights.values())
    assert raised["capabilities"] == {"drop": ["ALL"], "add": ["SYS_ADMIN", "CHOWN", "SETUID", "SETGID"]}
    assert "privileged" not in raised
    for pod in whole.pods.values():
        assert pod["securityContext"]["runAsNonRoot"]
        assert pod["securityContext"]["seccompProfile"] == {"type": "RuntimeDefault"}
        assert pod["automountServiceAccountToken"] is False
        assert not {"hostNetwork", "hostPID", "hostIPC", "shareProcessNamespace"}.intersection(pod)
    on_the_node = [
        place for place in whole.containers for each in whole.mounts(*place).values() if "hostPath" in each
    ]
    assert on_the_node == [("worker", "sandboxd")]


def test_envd_and_sandboxd_share_only_a_folder_that_envd_cannot_write(whole):
    worker, envd, sandboxd = (
        {each["name"]: each for each in whole.mounts("worker", name).values()} for name in WORKER_POD
    )
    assert (set(envd) & set(sandboxd), set(worker) & {*envd, *sandboxd}) == ({"run"}, set())
    assert envd["run"]["readOnly"]


def test_every_container_has_requests_and_no_quota_and_every_service_has_probes(whole):
    for (pod, name), container in whole.containers.items():
        assert {kind: set(each) for kind, each in container["resources"].items()} == {
            "requests": {"cpu", "memory"}
        }
        if name == "postgres":
            assert "readinessProbe" in container
        elif container.get("args", [""])[0] == "serve":
            assert {"startupProbe", "readinessProbe", "livenessProbe"} <= set(container), (pod, name)
    assert whole.containers["worker", "sandboxd"]["resources"]["requests"] == {"cpu": 2, "memory": "4096Mi"}


def test_the_network_policies_are_the_trust_table(whole):
    calls = {
        ("gateway", "registry", 7000),
        ("gateway", "scheduler", 7000),
        ("scheduler", "registry", 7000),
        ("scheduler", "envd", 7001),
        ("worker", "registry", 7000),
        ("worker", "scheduler", 7000),
        *((pod, "postgres", 5432) for pod in ("registry", "scheduler", "worker", "migrate")),
    }
    look_ups = {(caller, "anywhere", 53) for caller, _, _ in calls}
    assert whole.allowed("egress") == calls | look_ups | {("gateway", "anywhere", 443)}
    assert whole.allowed("ingress") == {(callee, caller, port) for caller, callee, port in calls} | {
        ("gateway", "anywhere", 8000)
    }


def test_metrics_are_open_only_to_those_named(whole, cluster):
    peers = [{"namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": "monitoring"}}}]
    opened = Rendered(cluster, f"--set-json=metricsFrom={json.dumps(peers)}").allowed("ingress")
    assert opened - whole.allowed("ingress") == {
        (pod, "namespace monitoring", int(whole.secret(name)["ARENA_METRICS_PORT"]))
        for (pod, name), container in whole.containers.items()
        if container.get("args", [""])[0] == "serve"
    }


def test_the_commands_know_the_charts_ports(whole):
    ports = {name: each["spec"]["ports"][0]["port"] for name, each in whole.all("Service").items()}
    assert ports == kubectl.PORTS | {"envd": 7001}


def test_the_site_is_published_only_when_asked(whole, cluster, tmp_path):
    assert ({each["spec"]["type"] for each in whole.all("Service").values()}, whole.all("Ingress")) == (
        {"ClusterIP"},
        {},
    )
    ingress = Rendered(cluster, "--set=site.ingress.enabled=true").all("Ingress")["gateway"]["spec"]
    assert (ingress["tls"], ingress["rules"][0]["host"]) == (
        [{"hosts": ["arena.example.edu"]}],
        "arena.example.edu",
    )
    with pytest.raises(ArenaError, match="set public_url"):
        Rendered(prepared(tmp_path, ""), "--set=site.ingress.enabled=true")


def test_a_changed_setting_restarts_only_the_pods_that_read_it(tmp_path):
    before = Rendered(prepared(tmp_path))
    (tmp_path / "values.yaml").write_text("worker: {cpus: 2}\n")
    after = Rendered(prepared(tmp_path, f"lease_seconds = 30\n{SETTINGS}"))
    assert [name for name in after.pods if after.templates[name] != before.templates[name]] == ["worker"]
    assert "replicas" not in after.all("Deployment")["worker"]["spec"]
    assert (tmp_path / "values.yaml").read_text() == "worker: {cpus: 2}\n"


def test_workers_alone_get_one_login_and_reach_only_the_main_machine(workers_only, deployment):
    assert list(workers_only.pods) == ["worker"]
    everything = "\n".join(
        text for name in workers_only.all("Secret") for text in workers_only.secret(name).values()
    )
    assert secrets_in(everything, deployment) == {
        "SCHEDULER_PASSWORD",
        *(f"{name}.key" for name in WORKER_POD),
    }
    assert workers_only.allowed("egress") == {("worker", "192.0.2.5/32", port) for port in (7400, 7401, 7402)}
    assert workers_only.allowed("ingress") == set()
    assert "not a main machine's" in one_line_error(cli("deploy", "forward", workers_only.cluster.path))


@pytest.mark.parametrize(
    ("option", "said"),
    [
        ("--set=image=", "set `image`"),
        ("--set=worker.cpu=4", "'cpu'|property cpu"),
        ("--set=worker.cpus=0", "cpus"),
        ("--namespace=default", "add --namespace arena"),
    ],
)
def test_values_that_cannot_work_are_refused(cluster, option, said):
    with pytest.raises(ArenaError, match=said):
        Rendered(cluster, option)


@pytest.mark.parametrize(
    "setting", ["cores = [0]", "ladder_network = true", 'staff_address = "0.0.0.0:7500"']
)
def test_a_setting_that_cannot_work_is_refused(tmp_path, setting):
    with pytest.raises(ArenaError, match=f"{setting.split()[0]} does not work under Kubernetes"):
        prepared(tmp_path, setting)


def test_a_folder_keeps_its_kind_and_its_namespace(tmp_path, deployment):
    assert "is for Compose" in one_line_error(cli("deploy", "prepare", deployment.path, "--kubernetes"), 2)
    folder = tmp_path / "cluster"
    assert "can't be called" in one_line_error(cli("deploy", "prepare", folder, "--namespace", "A b"), 2)
    first = cli("deploy", "prepare", folder, "--kubernetes", "--namespace", "spring").stdout
    assert "--namespace=spring" in first
    assert cli("deploy", "prepare", folder).stdout == first
    assert "COMPOSE_PROJECT_NAME" not in Deployment(folder).variables()
    adding = cli("deploy", "add-machine", folder, tmp_path / "new", "--main-ip", "192.0.2.5")
    assert "kubectl scale" in one_line_error(adding, 2)


async def test_a_missing_kubectl_is_named(cluster, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(ArenaError, match="kubectl is not installed"):
        async with cluster.reach_database():
            pass
