"""The report's folder. A manifest lists the files that are the report's, and no other is replaced or removed."""

import os
import re
import shutil
from collections.abc import Iterable, Sequence
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from planproof.harness.records import GradedTrial
from planproof.harness.trial_reader import TrialFolder
from planproof_core.errors import BadInput, Conflict
from planproof_core.files import DRAFT_PREFIX, check_format, read_json, write_json, write_text

INDEX, SUMMARY, TABLE = "index.html", "report.json", "trials.csv"
_PAGES = "replays"
_MANIFEST, _MANIFEST_FORMAT = ".planproof-report.json", "planproof.report-files/1"
_PAGE = re.compile(rf"{_PAGES}/[\w+-]+\.html", re.ASCII)
_SCRIPT_ENDING = re.compile(r"\.\d+\.js$")  # a page's scripts go with it, and are not listed
_LONGEST_STEM = 80


def page_of(found: TrialFolder) -> str:
    """The path of a trial's page, which stays the same from one report to the next."""
    kind = found.benchmark.noun if found.benchmark else "harbor"
    stem = re.sub(r"[^\w+-]+", "-", found.path.resolve().name, flags=re.ASCII).strip("-")[:_LONGEST_STEM]
    tag = sha256(os.fsencode(found.path) + kind.encode()).hexdigest()[:10]
    return f"{_PAGES}/{stem or 'trial'}-{tag}.html"


def task_page_of(trial: GradedTrial) -> str:
    """The path of the page that sets agents side by side on the trial's task."""
    task = trial.conditions.benchmark, trial.conditions.visibility, trial.conditions.rules_version, trial.digest
    return f"{_PAGES}/task-{sha256(ascii(task).encode()).hexdigest()[:12]}.html"


class OutFolder:
    def __init__(self, path: Path, names: Iterable[str], *, private: bool) -> None:
        """`names` are its files besides the index and report.json. Raises if one is taken, and writes nothing.

        A private report's files can be read by their owner alone.
        """
        self.path, self._private = path, private
        earlier, wanted = self._read_manifest(), {INDEX, SUMMARY, *names}
        for name in sorted(wanted - earlier):
            if os.path.lexists(path / name):
                raise Conflict(f"{path / name} exists, and is not from a planproof report. Choose another --out.")
        self._claimed = earlier | wanted
        self._written: set[str] = set()
        # What a killed report was writing, which may show a secret task.
        drafts = (draft for folder in (path, path / _PAGES) for draft in folder.glob(f"{DRAFT_PREFIX}*/"))
        self._drafts = {draft for draft in drafts if not draft.is_symlink() and {*os.listdir(draft)} <= {"new"}}
        scripts = (f"{_PAGES}/{script.name}" for script in (path / _PAGES).glob("*.js"))
        self._earlier_scripts = {name for name in scripts if _SCRIPT_ENDING.sub(".html", name) in earlier}

    def check_alone(self) -> None:
        """Raises if the folder holds a file that is not the report's, since that would be published with it."""
        ours = {*self._claimed, *self._earlier_scripts, _MANIFEST, _PAGES}
        for path in self.path.rglob("*"):
            name = path.relative_to(self.path)
            is_ours = name.as_posix() in ours or {path, path.parent} & self._drafts
            if not is_ours and name.parts[0] != ".git":
                raise Conflict(
                    f"{self.path} holds {name}, which would be shared with the report. Choose an empty --out."
                )

    def claim(self) -> None:
        """Lists the files before any is written, so that a report that is cut short can be run again."""
        for draft in self._drafts:
            shutil.rmtree(draft)
        for name in self._earlier_scripts:
            (self.path / name).unlink()
        self._write_manifest(self._claimed)

    def write(self, name: str, text: str, scripts: Sequence[str] = ()) -> None:
        files = {f"{name.removesuffix('.html')}.{number}.js": script for number, script in enumerate(scripts)}
        for file, content in (files | {name: text}).items():
            # Names from a command line or from JSON can hold lone surrogates.
            write_text(self.path / file, content.encode(errors="backslashreplace").decode(), private=self._private)
        self._written.add(name)

    def finish(self) -> None:
        """Remove an earlier report's pages: one might show a secret task that this report does not warn of."""
        for name in self._claimed - self._written:
            (self.path / name).unlink(missing_ok=True)
        with suppress(OSError):
            (self.path / _PAGES).rmdir()  # if it is empty
        self._write_manifest(self._written)

    def _read_manifest(self) -> set[str]:
        path = self.path / _MANIFEST
        if not path.exists():
            return set()
        manifest = read_json(path)
        check_format(manifest, _MANIFEST_FORMAT, path)
        names = manifest.get("files")
        if not isinstance(names, list) or not all(
            name in (INDEX, SUMMARY, TABLE) or _PAGE.fullmatch(str(name)) for name in names
        ):
            raise BadInput(f"{path} is damaged: it should list a report's files. Choose another --out.")
        return set(names)

    def _write_manifest(self, names: set[str]) -> None:
        write_json(self.path / _MANIFEST, {"format": _MANIFEST_FORMAT, "files": sorted(names)})
