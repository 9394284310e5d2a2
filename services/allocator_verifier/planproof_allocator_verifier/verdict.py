"""The verifier's answer. It is for the operator: it reveals the policy."""

from dataclasses import dataclass

from planproof_core.allocbench.policy import Policy
from planproof_core.allocbench.request import Request, Row, Value


@dataclass(frozen=True, slots=True)
class Failure:
    step: str  # run, check or compare
    rule: str
    message: str
    rows: tuple[Row, ...] = ()  # the rows at fault


@dataclass(frozen=True, slots=True)
class CaseVerdict:
    """The plans and values are those of the request that failed, or of the unperturbed one after a pass."""

    name: str
    failure: Failure | None = None
    perturbed: bool = False  # the failure came on the perturbed request
    request: Request | None = None  # kept for a failure only
    plan: tuple[Row, ...] = ()
    value: Value | None = None  # None unless the plan obeys every rule
    optimum_plan: tuple[Row, ...] = ()
    optimum: Value | None = None
    explained_by: tuple[str, ...] = ()  # wrong policies under which the failing plan is optimal
    log: str = ""  # the end of what the submission printed
    seconds: float = 0.0  # its slowest call

    @property
    def passed(self) -> bool:
        return self.failure is None

    @property
    def stage(self) -> str | None:
        if self.failure is None:
            return None
        return "perturb" if self.perturbed else self.failure.step


@dataclass(frozen=True, slots=True)
class Verdict:
    task: str
    digest: str
    public: bool
    policy: Policy
    sandbox: str
    isolated: bool
    cases: tuple[CaseVerdict, ...]
    explained_by: tuple[str, ...] = ()  # wrong policies under which all the submission's plans are optimal

    @property
    def passed(self) -> bool:
        return bool(self.cases) and all(case.passed for case in self.cases)


class Failed(Exception):
    """Ends a case: the submission is at fault."""

    def __init__(self, step: str, rule: str, message: str, rows: tuple[Row, ...] = ()) -> None:
        super().__init__(message)
        # A submission's text can hold lone surrogates, which neither UTF-8 nor protobuf can carry.
        self.failure = Failure(step, rule, message.encode(errors="backslashreplace").decode(), rows)
