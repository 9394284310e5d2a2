"""A task's text files from their templates, with each library pinned to the version that is installed here."""

import json
from functools import cache
from importlib import metadata, resources

import jinja2
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from planproof.integrations.harbor.wheel import WHEEL
from planproof.version import __version__

_IMAGE = {  # what requirements' markers are judged against
    "extra": "",
    "os_name": "posix",
    "platform_system": "Linux",
    "sys_platform": "linux",
    "python_version": "3.12",
    "python_full_version": "3.12.0",
}


def render(benchmark: str, **facts: object) -> dict[str, bytes]:
    """Each file's content, by its path in the task's folder. `templates/BENCHMARK` is laid out as that folder is."""
    templates, folder = _templates(), f"{benchmark}/"
    return {
        name.removeprefix(folder).removesuffix(".j2"): templates.get_template(name).render(facts).encode()
        for name in templates.list_templates(["j2"])
        if name.startswith(folder)
    }


def script(name: str) -> bytes:
    """A file of `scripts/`. It is read as text, since the line ends of a Windows checkout would break its `#!`."""
    return (resources.files("planproof.integrations.harbor.scripts") / name).read_text(encoding="utf-8").encode()


@cache
def pinned(*libraries: str) -> str:
    """Arguments for pip: these libraries and all that they require. One that is not installed here gets no version."""
    pins: dict[str, str] = {}
    wanted = list(libraries)
    while wanted:
        if (name := canonicalize_name(wanted.pop())) in pins:
            continue
        try:
            distribution = metadata.distribution(name)
        except metadata.PackageNotFoundError:  # as uvloop is on Windows, though the image needs it
            pins[name] = name
            continue
        pins[name] = f"{name}=={Version(distribution.version).public}"
        required = map(Requirement, distribution.requires or ())
        wanted += [each.name for each in required if each.marker is None or each.marker.evaluate(_IMAGE)]
    return " ".join(pins[name] for name in sorted(pins))


@cache
def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("planproof.integrations.harbor"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    templates.globals.update(pinned=pinned, wheel=WHEEL, version=__version__)
    # TOML has no surrogate pairs, so other characters than ASCII stay as they are.
    templates.filters["toml"] = lambda value: json.dumps(value, ensure_ascii=False)
    return templates
