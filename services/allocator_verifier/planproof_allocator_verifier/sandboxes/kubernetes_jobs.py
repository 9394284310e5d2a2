"""The Kubernetes sandbox: Jobs whose pods hold no credential and no volume of the cluster's.

A pod holds one runner. The submission and its requests go in through the pod's standard input, so no API object holds
them and none limits their size.
"""

import os
import secrets
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING, Any

from planproof_allocator_verifier.inside import RUNNER, network, program
from planproof_allocator_verifier.inside.watchdog import PATIENCE
from planproof_allocator_verifier.sandboxes.interface import Connection
from planproof_core.allocbench.task import SCRATCH_BYTES, Limits
from planproof_core.errors import NotReady, Unavailable
from planproof_core.sandbox.docker import IMAGE_VARIABLE
from planproof_core.sandbox.spec import ENVIRONMENT, spare_uid

if TYPE_CHECKING:
    from planproof_allocator_verifier.sandboxes.kubernetes_api import Cluster

NAMESPACE_VARIABLE = "PLANPROOF_SANDBOX_NAMESPACE"
NETWORK_VARIABLE = "PLANPROOF_SANDBOX_NETWORK"  # `unchecked` runs submissions even where their pods have a network
NAMESPACE = "planproof-sandbox"
NETWORK_SECONDS = 30.0  # for the network policy to take hold of a new pod
_RUNNER_MIB = 256  # on top of the submission's limit, for the runner and its scratch space
_LIFETIME_SECONDS = 3 * 3600  # well above the longest call; one that it cuts short is made again in a new pod


class KubernetesJobs:
    name = "kubernetes"
    isolated = True
    warm_runners = 1  # each reserves a submission's whole memory

    def __init__(self, cluster: "Cluster | None" = None) -> None:
        self._image = os.environ.get(IMAGE_VARIABLE, "")
        if not self._image:
            raise NotReady(f"Set {IMAGE_VARIABLE} to the image built from the `sandbox` stage of deploy/Dockerfile.")
        self._cluster = cluster or _cluster()

    @contextmanager
    def start(self, limits: Limits) -> Iterator[Connection]:
        with closing(self._cluster.start(manifest(self._image, limits))) as pod:
            _wait_for_network_policy(pod)
            yield pod


def _wait_for_network_policy(pod: Connection) -> None:
    said = b""
    for more in pod.exchange(b"\n", NETWORK_SECONDS + 30):
        if (said := said + more).endswith(network.CLOSED):
            return
    if said.endswith(network.OPEN):
        raise NotReady(
            "A sandbox pod can reach the cluster, so its NetworkPolicy is not enforced. Use a network "
            f"plugin that enforces it, or for code that you trust set {NETWORK_VARIABLE}=unchecked."
        )
    raise Unavailable(f"A sandbox pod did not start: {said.decode(errors='replace').strip()[-400:] or 'it was lost'}.")


def manifest(image: str, limits: Limits) -> dict[str, Any]:
    """A Job that passes the `restricted` Pod Security level."""
    labels = {"app.kubernetes.io/name": "submission", "app.kubernetes.io/part-of": "planproof"}
    memory, uid = f"{limits.memory_mib + _RUNNER_MIB}Mi", spare_uid()
    checked = os.environ.get(NETWORK_VARIABLE) != "unchecked"
    environment = {**ENVIRONMENT, **({network.WAIT_VARIABLE: str(NETWORK_SECONDS)} if checked else {})}
    container = {
        "name": "submission",
        "image": image,
        # Kubernetes expands $(NAME) in a command, and reads $$ as $.
        "command": ["python3", "-s", "-P", "-c", program("network", *RUNNER).replace("$", "$$")],
        "env": [{"name": name, "value": value} for name, value in environment.items()],
        "stdin": True,
        "stdinOnce": True,
        "resources": {
            # All the memory is reserved, and the least share of a core that the runner's patience allows for.
            "requests": {"cpu": f"{1000 // PATIENCE}m", "memory": memory},
            "limits": {"cpu": "2", "memory": memory},
        },
        "securityContext": {
            "allowPrivilegeEscalation": False,
            "readOnlyRootFilesystem": True,
            "capabilities": {"drop": ["ALL"]},
        },
        "volumeMounts": [{"name": "scratch", "mountPath": "/tmp"}],
    }
    pod = {
        "restartPolicy": "Never",
        "automountServiceAccountToken": False,
        "enableServiceLinks": False,
        "terminationGracePeriodSeconds": 1,
        "securityContext": {
            "runAsNonRoot": True,
            "runAsUser": uid,
            "runAsGroup": uid,
            "seccompProfile": {"type": "RuntimeDefault"},
        },
        "containers": [container],
        "volumes": [{"name": "scratch", "emptyDir": {"medium": "Memory", "sizeLimit": str(SCRATCH_BYTES)}}],
    }
    return {
        "apiVersion": "batch/v1",
        "kind": "Job",
        "metadata": {"name": f"submission-{secrets.token_hex(6)}", "labels": labels},
        "spec": {
            "backoffLimit": 0,
            "activeDeadlineSeconds": _LIFETIME_SECONDS,
            "ttlSecondsAfterFinished": 60,
            "template": {"metadata": {"labels": labels}, "spec": pod},
        },
    }


def _cluster() -> "Cluster":
    try:
        from planproof_allocator_verifier.sandboxes.kubernetes_api import Cluster
    except ImportError:
        raise NotReady("The kubernetes sandbox needs an extra: pip install 'planproof[kubernetes]'.") from None
    return Cluster(os.environ.get(NAMESPACE_VARIABLE) or NAMESPACE)
