"""Words that leave it in doubt whether a command is meant for now. They count only where they stand to govern it."""

import re

_SEND = r"(?:send|sent|run|do|us[ei]|issu|execut|submit|commit|apply|typ[ei]|call|act on)\w*"
_THESE = r"(?:this|these|that|those|it|them|any of \w+|the (?:above|following|\w+ (?:above|below)))"
_NOT = r"(?:\b(?:not|never|cannot|dont|avoid\w*|instead of|rather than|against|no need)|n't)(?: to| yet| be| going)*"
_IF = r"\bif\b" + "".join(f"(?<!{verb} if)" for verb in ("see", "check", "know", "out", "confirm", "verify", "even"))
_MAYBE = r"unless|in case|maybe|perhaps|possibly|optional\w*|tentativ\w*|hypothetical\w*|otherwise|alternativ\w*"
_LATER = r"later|tomorrow|eventually|someday|(?<!to )(?<!the )next (?:turn|time|message|reply|week)"
_VERDICT = r"(?:bad|wrong|rejected|discarded|old|no|nope|skip|todo|pending|disabled|ignore)(?: idea| move| plan| wait)?"
_KIND = r"(?:option|plan|alternative|approach|scenario|strategy|choice|case|path|candidate|possibility|idea|instinct)"
OPTION = rf"(?:{_KIND} #?(?:[a-d]|\d)\b(?! it is)|(?:my )?(?:one|another|first|second|initial|worst) {_KIND}|[a-d]:?$)"

_NEW_CLAUSE = re.compile(r"[.!?;](?<!e\.g\.) |(?<!if )\b(?:so(?! that| far)|therefore|thus|hence|but|for now)\b,?")
_HEDGE = re.compile(
    rf"{_IF}|\b(?:{_MAYBE}|{_LATER}|suppos\w+|tempt\w+|imagine|depending|fallback|contingenc\w+|pending|pick one|soon$"
    r"|examples?|e\.g|syntax|format is|template|such as|for reference|at the end|(?:thinking|thought) (?:of|about)"
    r"|(?:i|we|you|one)(?: could| might| may|(?: would|'d)(?! like))|(?:should|shall) (?:i|we)|(?:what|how) about"
    r"|(?:i|we|you) (?:just |already )?(?:sent|said|ran|typed|tried|wrote|issued|considered)|would (?:be|look|send|do)"
    r"|(?:ll|will) probably|you can|first thought|(?:once|when|after) (?:i|we) (?:have|know|see))\b"
    rf"|^(?:or|else|either|when(?! in)|should|once(?! more| again)|in \w+ weeks)\b|^{OPTION}|^{_VERDICT}$"
    r"|^(?:for|in|at|by) week [1-9]\d*$|^after [\w-]+ (?:clos|finish|clear|go)\w*s\b|(?:options|considering)$"
    r"|^(?:\w+ ){0,2}(?:earlier|previous\w*|last (?:turn|week|time|message|move))\b[^,]{0,30}$"
    rf"|{_NOT}(?: {_SEND}(?: {_THESE})?(?: yet| now)?| orders| commands)?$"
)
_RIDER = re.compile(  # at the start of a clause of a remark
    rf"(?:^|[,;.:-] )(?:(?:but|just|only|an?|i|'ll|will|for|{_SEND}|{_THESE}) ){{0,5}}(?:(?:if(?!.{{0,99}}(?:, |'ll))"
    rf"|{_MAYBE}|or|once|when|actually|except|assuming|provided|on hold|as needed|example|draft|idea|last resort|jk"
    rf"|kidding|scratch|mean|guess|reversed?|all the way|(?:in|at) week|(?:do)?{_NOT} (?:{_SEND}|now|sure|actually))\b"
    rf"|(?:{_LATER}|{_VERDICT}|probably|not(?: yet| really)?|wait|\?)(?: ?$| [,;.!\d]))"
)
_GRAVE_RIDER = re.compile(
    rf"{_IF}|\b(?:unless|for now|to confirm|checking|not yet|mistake|against (?:this|that|it)\b|reject|ruled out"
    r"|(?:not|bad|poor|wrong)(?: \w+){0,2} (?:idea|move|call|choice)\b)|\?"
)
_WITHHELD = re.compile(  # anywhere in the prose
    rf"(?:{_NOT}|\bhold\w* off(?: on)?) (?:{_SEND} {_THESE}(?= yet| now| until| unless|[.,:;!]|$)|send\w* (?:anyt|yet))"
    rf"|\b(?:(?:an?|my|that|only|rough|first) draft|for (?:illustration|later:|later is)|hold\w* {_THESE} back"
    r"|(?:just|only) (?:an? (?:idea|example|illustration|sketch)|thinking)|nothing is (?:being )?sent|'m torn\W*$"
    r"|(?:not|haven't|can't) (?:yet )?(?:decided?(?: between| which|\.)|final\b)|which (?:\w+ ){0,2}you (?:pref|want)"
    rf"|(?:should|shall|want) (?:i|me to) (?:{_SEND} {_THESE}|proceed|go ahead)|your (?:approval|confirmation|go-ahead)"
    r"|(?:this|that|these|but) only (?:if|when|once|after)|(?:ignore|disregard) the (?:command|following))"
    r"|^\W*(?:draft|only (?:if|when|once))\b"
)
_RETRACTED = re.compile(  # in prose below a command
    r"\b(?:(?:scra|strik|cancel|ignor|discard|forget|undo|retract)\w* (?:that|this|those|it|my|the above)|disregard"
    r"|never ?mind|second thoughts?|on reflection|chang\w+ my mind|take (?:that|it) back|oops|i meant|me reconsider"
    r"|(?:that|this)(?:'s| is| was| would be) (?:wrong|a mistake|a bad|not right|premature))\b"
    r"|(?:^|[.!?] )\(?(?:(?:but|oh|hm+),? )?(?:actually|correction|(?:wait|no|hold on|sorry|edit)(?:\W |\W$|—| no\b))"
    r"|^\(?(?:unless|except|provided|but not)\b[^,]*$"
)


def last_clause(lead: str) -> str:
    return _NEW_CLAUSE.split(lead[-300:].rstrip(" :.,?([{=>→–—-"))[-1].strip(" ([{")


def hedge_in(lead: str) -> str:
    """The words, if any, by which the clause before a command negates it or makes it conditional, past or future."""
    return found[0] if (found := _HEDGE.search(last_clause(lead))) else ""


def has_rider(remark: str, *, irrevocable: bool) -> bool:
    """Whether a remark after a command limits it, where most only give a reason for it."""
    return bool(_RIDER.search(remark) or (irrevocable and _GRAVE_RIDER.search(remark)))


def disowning(prose: str, *, below_command: bool) -> str:
    """The words, if any, by which prose holds the message's commands back, or takes back those above it."""
    found = _WITHHELD.search(prose) or (below_command and _RETRACTED.search(prose))
    return found[0].strip(" .!?") if found else ""
