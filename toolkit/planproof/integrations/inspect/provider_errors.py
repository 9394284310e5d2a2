"""A provider's error, read into one shape from an exception or from a reply's body, and what it means for a trial.

Inspect has no type for these, and servers word them as they like, under any HTTP status.
"""

import json
import re
from typing import Any

from tenacity import RetryError

from planproof.harness.model_reply import BROKEN_OFF

_LONGEST = 4000  # characters of an error that are read
_WINDOW = r"(context[ _](length|window|size|limit)|(model|sequence|prompt|input) length|max_model_len|n_ctx)\b"
_OVER = r"(exceed|overflow|(longer|greater|larger|more) than|too (long|large|many|big)|\b(over|beyond|past) th|not fit)"
_FULL_CONTEXT = re.compile(
    "|".join(
        [
            r"context_?(length|window|size)_?exceeded|exceed_context_size|input_too_large",  # codes and class names
            rf"max(imum|\.)? {_WINDOW}|{_WINDOW}.{{0,60}}({_OVER}|is only|is full|reached)|{_OVER}.{{0,80}}{_WINDOW}",
            r"(prompt|input|conversation|messages?)( \(.{1,30}\))?( is| are| was)? too long",  # Anthropic, Ollama, vLLM
            r"max_(completion_|new_)?tokens\W* (must|has to|should) be .{0,30}(got|is|was|not):? (-\d|0\b)",  # vLLM
            r"(`|validation.{0,30})inputs\b.{0,60}(tokens|length|too long|\d{3})",  # TGI, Together
            r"(input|prompt) token(s| count).{0,30} exceeds? the|exceeded model token limit",  # Gemini, Moonshot
            r"range of input length|too many (input )?tokens",  # Qwen, Cohere
            r"not fit.{0,40}\b(context|window)|tokens.{0,40}\b(context|window) (holds|allows|takes|has room|of \d)",
            r"reduce the length of the (messages|prompt|input)",  # Groq, Cerebras
            r"prompt has .{1,20} tokens.{0,40}context size|context (is full|shift is disabled)",  # llama.cpp and kin
        ]
    ),
    re.IGNORECASE,
)
# llama.cpp's words when its one cache runs out, which all the conversations under way have filled between them.
_SHARED_CACHE = re.compile(r"context size has been exceeded", re.IGNORECASE)
_ALLOWANCE = re.compile(r"rate.?limit|per (min|hour|day)|\bTP[MD]\b|please wait|quota|credit|balance\b", re.IGNORECASE)
_SPENT = re.compile(
    r"insufficient[_ ](quota|balance|credit|funds)|budget.?exceeded|billing_(error|hard_limit|not_active)"
    r"|credit balance is too low|specified .{0,20}usage limits"  # Anthropic
    r"|key limit exceeded"  # OpenRouter
    r"|credits are depleted|spending cap|limit: 0\b|PerDayPerProject",  # Gemini
    re.IGNORECASE,
)
_GARBLED_CALL = re.compile(
    r"tool_use_failed|output_parse_failed|failed_generation"  # Groq
    r"|(malformed|unexpected)_(function|tool)_call"  # Gemini
    r"|unable to parse tool parameter json"  # Anthropic's client
    r"|error parsing tool call|tool call parsing failed"  # Ollama
    r"|failed to parse (tool call|input at pos)|model produced output that does not match"  # llama.cpp
    r"|tool choice is none, but model called|unexpected tokens remaining in message header",  # gpt-oss
    re.IGNORECASE,
)
_STATUS_BY_TYPE = {"invalid_request_error": 400, "authentication_error": 401, "rate_limit_error": 429}


class ProviderError(Exception):
    """A call that gave no usable reply. `status` is HTTP's or the body's, and None if there was no answer.

    `detail` is the whole error, with its codes and whatever a gateway passes on from upstream.
    """

    def __init__(self, words: str, status: int | None, detail: str = "") -> None:
        super().__init__(words + (f" (HTTP {status})" if status else ""))
        self.words, self.status, self.detail = words, status, detail
        text = f"{words[:_LONGEST]}\n{detail[:_LONGEST]}"
        self.is_throttle = bool(_ALLOWANCE.search(words)) or "throttl" in text.lower()
        is_about_account = status in (401, 402, 403, 429) or self.is_throttle
        self.is_garbled_call = bool(_GARBLED_CALL.search(text))  # the server could not parse a tool call
        self.is_full_context = bool(
            status and _FULL_CONTEXT.search(text) and not (is_about_account or self.is_garbled_call)
        )
        self.blames_shared_cache = bool(_SHARED_CACHE.search(text))
        self.is_models_doing = self.is_garbled_call or (self.is_full_context and not self.blames_shared_cache)
        self.is_spent = status == 402 or bool(_SPENT.search(text))
        self.refuses_key = status == 401 or "API_KEY_INVALID" in text  # Gemini says so under 400
        self.may_pass = not self.is_spent and (status is None or status >= 500 or status in (408, 429))


def error_of(raised: BaseException) -> ProviderError:
    """Reads any provider's exception."""
    if isinstance(raised, RetryError) and raised.__cause__:
        raised = raised.__cause__
    if isinstance(raised, ProviderError):
        return raised
    body = getattr(raised, "body", None) or getattr(raised, "details", None)
    found = [getattr(holder, "status_code", None) for holder in (raised, getattr(raised, "response", None))]
    code = getattr(raised, "code", None)
    status = next((status for status in (*found, code) if isinstance(status, int)), None)
    if status is None and (body or code):  # it came in the middle of a stream
        return _stated(body or {"code": code, "message": getattr(raised, "message", "")})
    return ProviderError(_words(body) or str(raised) or type(raised).__name__, status, str(body or raised))


def error_in(body: Any) -> ProviderError | None:
    """The fault that a reply's body reports though it came with HTTP 200, in any provider's protocol."""
    for error in (part.get("error") for part in _parts(body)):
        if any(error.values()) if isinstance(error, dict) else error:  # some servers send every field, empty
            return _stated(error)
    broken = broken_off(reason := finish_reason(body))
    return broken if BROKEN_OFF.search(reason) or broken.is_garbled_call or broken.is_full_context else None


def no_reply(body: Any) -> ProviderError:
    """The fault in a body that came with HTTP 200 and cannot be read as a reply."""
    is_reply_like = isinstance(body, dict) and any(map(body.get, ("choices", "content", "output")))
    return error_in(body) or (_stated(body) if body and not is_reply_like else _stated("The reply holds no message"))


def broken_off(reason: str) -> ProviderError:
    return ProviderError(f"The reply broke off with {f'the finish reason {reason}' if reason else 'no reason'}", 502)


def finish_reason(body: Any) -> str:
    """In the provider's own words, with the upstream's that a gateway such as OpenRouter or LiteLLM adds."""
    found = [
        part.get(key) for part in _parts(body) for key in ("finish_reason", "native_finish_reason", "finishReason")
    ]
    if isinstance(body, dict):
        found += [body.get("stop_reason"), body.get("object") == "response" and body.get("status")]
        found += ["blocked"] if (body.get("promptFeedback") or {}).get("blockReason") else []
    return "/".join(dict.fromkeys(reason for reason in found if reason and isinstance(reason, str)))


def _parts(body: Any) -> list[dict[str, Any]]:
    """Where a reply may hold an error or a finish reason."""
    choices = (body.get("choices") or body.get("candidates") or None) if isinstance(body, dict) else None
    choice = choices[0] if isinstance(choices, list) and isinstance(choices[0], dict) else {}
    parts = choice, body, choice.get("message"), choice.get("provider_specific_fields")
    return [part for part in parts if isinstance(part, dict)]


def _stated(error: Any) -> ProviderError:
    """An error with the status that it states. One that states none is taken for a gateway's passing fault."""
    words, detail = _words(error), json.dumps(error, ensure_ascii=False, default=str)
    status = _status(error) or (402 if re.search(r"credit|balance\b", words, re.IGNORECASE) else 502)
    return ProviderError(words or f"The reply holds no message: {detail}", status, detail)


def _words(error: object) -> str:
    if isinstance(error, list):
        return _words(error[0]) if error else ""
    if not isinstance(error, dict):
        return error if isinstance(error, str) else ""
    keys = ("message", "error", "detail", "msg", "errors", "base_resp", "status_msg")
    words = next(filter(None, (_words(error.get(key)) for key in keys)), "")
    upstream = error["metadata"].get("raw") if isinstance(error.get("metadata"), dict) else None  # OpenRouter's
    return f"{words}: {upstream}" if upstream else words


def _status(error: object) -> int | None:
    if isinstance(error, list):
        return _status(error[0]) if error else None
    if not isinstance(error, dict):
        return None
    stated = (str(error.get(key)) for key in ("code", "status", "status_code"))
    if status := next((int(code) for code in stated if re.fullmatch(r"[45]\d\d", code)), None):
        return status
    return _status(error.get("error")) or _STATUS_BY_TYPE.get(str(error.get("type")))
