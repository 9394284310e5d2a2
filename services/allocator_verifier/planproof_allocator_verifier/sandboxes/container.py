"""The Docker sandbox: a new container for each call, with no network and no folder of the host."""

import contextlib
import hashlib
import io
import os
import tarfile
from importlib import metadata

import docker
from docker.errors import DockerException, ImageNotFound
from docker.types import LogConfig, Mount

from planproof_allocator_verifier.sandboxes import interface
from planproof_allocator_verifier.task import Limits
from planproof_core.errors import NotReady, Unavailable

IMAGE_VARIABLE = "PLANPROOF_SANDBOX_IMAGE"
LABEL = "planproof.sandbox"
_RUNNER_MIB = 256  # on top of the submission's limit, for the runner and its scratch space


class Docker:
    name = "docker"
    isolated = True

    def __init__(self) -> None:
        try:
            self._client = docker.from_env()
            self._client.ping()
        except (DockerException, OSError):
            raise NotReady("No Docker engine answers.") from None
        self.image = os.environ.get(IMAGE_VARIABLE) or self._built_image()

    def run(self, job: bytes, limits: Limits) -> bytes:
        container = None
        try:
            container = self._client.containers.create(
                self.image,
                entrypoint=interface.runner_command("python3", "/job/job"),
                environment=interface.ENVIRONMENT,
                labels=[LABEL],
                user=f"{(uid := interface.spare_uid())}:{uid}",
                network_mode="none",
                read_only=True,
                cap_drop=["ALL"],
                security_opt=["no-new-privileges"],
                init=False,
                pids_limit=limits.threads + limits.processes,
                mem_limit=f"{limits.memory_mib + _RUNNER_MIB}m",
                memswap_limit=f"{limits.memory_mib + _RUNNER_MIB}m",
                tmpfs={"/tmp": f"size={interface.SCRATCH_BYTES},mode=1777"},
                # Files can be copied into a read-only container only where it has a volume.
                mounts=[Mount("/job", None)],
                log_config=LogConfig(type="json-file"),
            )
            container.put_archive("/job", _archive(job))
            container.start()
            try:
                container.wait(timeout=interface.backstop_seconds(limits))
            except OSError:
                container.kill()
            return bytes(container.logs())
        except (DockerException, OSError) as error:
            raise Unavailable(f"Docker could not run the submission: {error}") from None
        finally:
            if container is not None:
                with contextlib.suppress(DockerException, OSError):
                    container.remove(force=True, v=True)

    def _built_image(self) -> str:
        recipe = (
            "FROM python:3.12-slim\n"
            f"RUN pip install --no-cache-dir numpy scipy ortools=={metadata.version('ortools')}\n"
        ).encode()
        tag = f"planproof-sandbox:{hashlib.sha256(recipe).hexdigest()[:12]}"
        try:
            with contextlib.suppress(ImageNotFound):
                self._client.images.get(tag)
                return tag
            self._client.images.build(fileobj=io.BytesIO(recipe), tag=tag, forcerm=True)
        except (DockerException, OSError) as error:
            raise NotReady(
                f"Docker could not build the sandbox's image ({error}). "
                f"Set {IMAGE_VARIABLE} to an image with Python 3.11 or later, numpy, scipy and ortools."
            ) from None
        return tag


def _archive(job: bytes) -> bytes:
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        entry = tarfile.TarInfo("job")
        entry.size, entry.mode = len(job), 0o444
        archive.addfile(entry, io.BytesIO(job))
    return packed.getvalue()
