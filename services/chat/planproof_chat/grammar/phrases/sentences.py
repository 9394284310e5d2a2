"""Names, lists and courtesies, and how clauses join up into a line."""

PARTS = """
THE = [the|our|my]
AND = , | and [also] | plus | + | as well as | along|together with
FOUNDER = [[the] founder|startup] <founder>
FOUNDERS = [both] [[the|these] [following] founders] FOUNDER {<beside> | AND FOUNDER}
GATEKEEPER = THE [gatekeeper] <gatekeeper>
GATEKEEPERS = [both] [THE gatekeepers] GATEKEEPER {AND|/ GATEKEEPER | <gatekeeper>}
EVERY_GATEKEEPER = (all [of] [the] gatekeepers|reviewers | every|each [single] gatekeeper|reviewer
    | each of the gatekeepers) =all
WEEKS = week|weeks|wk|wks|w
NOW = [right] now | immediately | right away | straight away | at once | asap
I_WANT = i|we (want|need | 'd|would like)
I_WILL = i|we ('ll|will | 'm|am|'re|are going to)
"""

WHOLES = """
THANKS = thanks [a lot] | thank you [very much] | many thanks | thx | ty | cheers
PLEASE = please|pls|plz|kindly
GREETING = hi|hello|hey [there] | good morning|afternoon|evening | ok|okay|alright|great|good|perfect|cool|yes|sure
    | all right | got it | understood | noted | sounds good | THANKS
THEREAFTER = then =then
LINK = and|THEREAFTER|now|next|also|so|finally|lastly|first|firstly|second|secondly|third|afterwards | after that
    | this week|turn | to start|begin [with] | first of all
HEADING = [here is|are|'s] THE [next|final|new|first]
    (order|orders|command|commands|action|actions|move|moves|decision|decisions
        | question|questions|q|queues|message|text)
    [for this week|turn]
OPENING = {GREETING [.|!] | LINK | PLEASE | chat | just | / | HEADING : | THE next step|steps :
    | let 's|us|me | go ahead and
    | I_WANT [you] to | [it 's|is] time to | i|we 've|have decided to
    | (can|could you | would|will you PLEASE | would you be so kind as to) =polite}
CLOSING = {PLEASE | THANKS | for me|us | NOW | this week|turn | too | as well}
STOP = (.|!|;) =stop | ? =question
JOIN = , | and | THEREAFTER | + | after that | followed by | >

CLAUSE = OPENING ([I_WILL [now|first|also]] QUESTION|PAGE|QUEUE_ORDER | ORDER) CLOSING
SENTENCE = (CLAUSE | OPENING BARE_QUESTION|BARE_ORDER|FOLLOW_UP CLOSING) {JOIN (CLAUSE | OPENING FOLLOW_UP)}
    | SHORT_FOLLOW_UP
COURTESY = GREETING {GREETING|chat} | PLEASE
SMALL_TALK = COURTESY {STOP COURTESY} [STOP]
SEND = send|run|issue|execute|do|use|submit
SENDING = [i|we 'm|am|'re|are] [now] sending|running|issuing|executing|submitting
LEAD_IN = OPENING [[I_WILL [now|first|also]] SEND [this|these] | SENDING | HEADING [is|are] | >]
NEXT_HANDLE = [JOIN|STOP] LEAD_IN <handle>

COMMAND_LINE = (SENTENCE {STOP SENTENCE|COURTESY} | OPENING LONE_ORDER =lone CLOSING [STOP COURTESY])
    [STOP | NEXT_HANDLE]
CHAT_LINE = COMMAND_LINE | SMALL_TALK | OPENING (HEADING | LINK | here is|'s what (I_WANT to | I_WILL) do)

PLANNER_CLAUSE = OPENING BELIEFS|PLANNER_REQUEST CLOSING
PLANNER_LINE = PLANNER_CLAUSE {JOIN|STOP PLANNER_CLAUSE | STOP COURTESY} [STOP | NEXT_HANDLE]
"""
