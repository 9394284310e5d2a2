"""Queues, drops and the passing of time."""

RULES = """
ALL_OF_THEM = EVERY_GATEKEEPER | (all|everyone|everybody) =all
DESK = GATEKEEPERS | ALL_OF_THEM
QUEUE = queue|queues|order|ordering|line|lineup|list|priorities|sequence | priority [list|order|queue] | review order
MODE_NAME = strict =strict | (loose | non strict) =loose
MODE = MODE_NAME [mode|order|ordering|queue|priority] | [but|and] (strictly =strict | loosely =loose)
    | in|as|with|using [a] MODE_NAME [mode|order|ordering|queue|priority|list] | mode MODE_NAME
    | [and] make|keep it MODE_NAME
IN_ORDER = in [exactly] that|this [exact|MODE_NAME] order
    | in [the following] order | in order of priority | as follows
MANNER = {MODE | IN_ORDER | . make it MODE_NAME}
THEIR_QUEUE = GATEKEEPERS ['s] [MODE_NAME] QUEUE | GATEKEEPER 's AND GATEKEEPER 's QUEUE
    | [the|a] [new] [MODE_NAME] QUEUE at|for|of|on DESK
    | (EVERY_GATEKEEPER ['s] | (all [of] [the] | every|each | everyone|everybody 's) =all) QUEUE

THEN = AND | [and] then | > | - | / | [go|goes] before | [go|goes] ahead of | followed by | over
    | [and] (after that | afterwards | finally | lastly)
NEXT = <beside> | THEN FOUNDER
TURNS = [founders] FOUNDER {NEXT}
    | FOUNDER {AND FOUNDER} first THEN FOUNDER {NEXT}
    | FOUNDER <rank> {[AND | [and] then] FOUNDER (<rank> | next | afterwards | after that)}
        [[AND | [and] then] FOUNDER last =last]
    | <place> [.] FOUNDER {[AND] <place> [.] FOUNDER}
    | first FOUNDER NEXT {NEXT} | FOUNDER next
    | FOUNDER after|behind FOUNDER =reversed
SEVERAL = FOUNDER NEXT {NEXT} | FOUNDER first {THEN FOUNDER} | <place> [.] FOUNDER {[AND] <place> [.] FOUNDER}
    | FOUNDER <rank> [AND] FOUNDER <rank> {[AND] FOUNDER <rank>} | first FOUNDER NEXT {NEXT}
LIST = MANNER [[the] order] TURNS MANNER
SEE = see|review|take|serve|handle|process|meet|prioritize|prioritise|prefer|pick|do|favor|favour|follow|use
    | meet|start|begin with | look at | work on|through | give priority to
SEES = sees|reviews|takes|serves|handles|processes|meets|prioritizes|prioritises|prefers|picks|does | starts with
MUST = should|must|shall|will | needs|need|has|have|is|are to | to
TELL = (have|let|make DESK [both|each] | tell|ask|get|instruct|order|direct|set DESK to | I_WANT DESK to
    | DESK MUST [both|each|now|also] | make sure [that] DESK) [please] =told
SET = set|make|change|update|replace|create|use|reorder | set up
LINE_UP = queue|order|schedule|sequence|prioritize|prioritise|rank|enqueue | line|queue up
PLACE = at|for|with|on DESK | everywhere =all | in|on THEIR_QUEUE | across EVERY_GATEKEEPER
THEN_SEE = ([and] then | [and] (after that | afterwards | finally)) [SEE|SEES] FOUNDER {NEXT}
    | followed by FOUNDER {NEXT} | [and] then (move|moves|go|goes on to) FOUNDER {NEXT}
WAITED_FOR = (for FOUNDER [first | to arrive] | until FOUNDER arrives) =strict
    ({THEN_SEE} | and SEE|SEES FOUNDER {AND FOUNDER} (after that | afterwards)
    | before seeing|reviewing|taking (anyone|anybody else | FOUNDER {NEXT})) MANNER
WAIT_FOR = wait|waits|idle|idles|hold WAITED_FOR
LISTED = [MODE] LINE_UP (MANNER [for|at] DESK MANNER [to [SEE] | with|as] LIST
        | LIST (PLACE | to DESK) MANNER)
    | [MODE] TELL [MODE] (SEE|SEES LIST | WAIT_FOR
        | [first] SEE FOUNDER [first] {THEN_SEE} MANNER)
    | [MODE] DESK =told ([please] [MODE] SEE|SEES LIST | WAIT_FOR | MODE [QUEUE] LIST | [>] SEVERAL MANNER
        | FOUNDER MODE)
    | [SET | order | I_WANT] THEIR_QUEUE [to [be] | as|is|with|> | should be] LIST
    | SET [MODE_NAME] queue DESK [to] LIST | [MODE] QUEUE everywhere =all LIST
    | let FOUNDER go first PLACE MANNER
    | set|tell DESK [to] (MODE [with] LIST | SEVERAL MANNER)
    | give DESK [the|a|this] [MODE_NAME] QUEUE [of] LIST
    | (put|place | [MODE] SEE | use|apply|set [the|this|a] [MODE_NAME] QUEUE) LIST PLACE MANNER
    | put|place LIST PLACE MANNER =queue AND LIST PLACE MANNER {=queue AND LIST PLACE MANNER}
    | send FOUNDERS to DESK (first | IN_ORDER) MANNER
    | send|assign SEVERAL to DESK MANNER | (have | I_WANT) SEVERAL PLACE MANNER
    | give FOUNDER [top|first] priority PLACE MANNER | give priority to TURNS PLACE MANNER
    | (PLACE | for THEIR_QUEUE) =told ([MODE] (LINE_UP|SEE|put|use) LIST | MANNER SEVERAL MANNER | MODE LIST
        | use a|the|this MODE_NAME QUEUE [of] LIST)
    | at GATEKEEPERS =told wait WAITED_FOR | keep GATEKEEPERS =told waiting WAITED_FOR
    | (hold|reserve|keep) GATEKEEPERS [free] for FOUNDER =strict | MODE_NAME DESK LIST

FCFS = fcfs | fifo | first come first served|serve | arrival order | [the] default [order]
BACK = [back] to|on FCFS
CLEAR = (clear|reset [out] (DESK | THEIR_QUEUE | THE queues =all) [BACK]
    | empty|wipe|cancel|remove|delete|erase|scrap THEIR_QUEUE | clear|cancel|reset|remove GATEKEEPERS ['s] orders
    | clear|cancel|reset|remove (all [standing] orders =all | THE orders for|at DESK)
    | (queue DESK | [set] THEIR_QUEUE [to] | DESK) (clear | reset | FCFS) | queue clear DESK
    | (set|put|return|revert|switch (DESK | THEIR_QUEUE) | DESK [goes|returns|reverts]) BACK
    | TELL (go|revert|return BACK | use|go FCFS)
    | [use] FCFS PLACE | unhold|release|unpause DESK | take DESK off hold
    | release|lift|remove the hold on|at|for DESK) =clear
HELD = DESK | THEIR_QUEUE | everything =all
HOLD = (hold|pause|freeze|suspend|idle HELD | put|place|keep|set HELD on|to hold
    | keep|leave DESK idle | put|place a hold on DESK | queue hold DESK
    | (queue DESK | [set] THEIR_QUEUE | DESK) [on] hold
    | TELL (hold|pause|idle | stay|remain|sit idle | see|review|take (nobody | no one))) =hold

OUT_OF_GAME = from|of the game|program|programme|accelerator|cohort|batch|portfolio
FOR_GOOD = for good | permanently | entirely | altogether | completely
DROPPED = FOUNDERS {[and] then FOUNDER} | FOUNDER 's startup|company
DROP = ([permanently] (drop|cut|eliminate|abandon|ditch|dump|axe|kill|terminate|discard|withdraw
        | give up on | let go of | write|kill off | get rid of | pull the plug on | kick|drop out | cut ties with
        | stop funding|backing|supporting) DROPPED [OUT_OF_GAME]
    | would|do you mind dropping =polite DROPPED
    | remove DROPPED (OUT_OF_GAME | FOR_GOOD) | write FOUNDERS off | cut FOUNDERS loose
    | kick FOUNDERS out [OUT_OF_GAME] | take|cut FOUNDERS out OUT_OF_GAME) [FOR_GOOD] =drop

UNIT = WEEKS | turn|turns|step|steps|tick|ticks
SPAN = <number> [more|further|full|additional] UNIT
    | (a | another | a single|full|further | one single) week|turn|step|tick
    | another <number> UNIT | (a | <number>) fortnight|fortnights =fortnights
FORWARD = forward|forwards|ahead|on|along
TIME = time | the clock|game|simulation|sim|calendar | things
STEP_VERB = step|advance|tick | fast forward | fastforward
GO = STEP_VERB [TIME] [FORWARD] | go|move|skip|jump|run|roll|play|proceed|progress|continue|simulate [TIME] [FORWARD]
    | wait | let (it | TIME) run | keep going|stepping | carry on
EVENT = [the] [next|first] event | an event [happens|occurs] | the next event happens|occurs
    | something|anything happens|changes|finishes|ends | the next thing happens
    | (a | any | the next) review [or [a] founder] ends|finishes|completes
    | the next (review end|completion | change | decision point)
STEP = (STEP_VERB [TIME] [FORWARD] [[by|for|+|x|n|weeks] <number> | <number> times|x
        | once [more] | again | twice =twice | thrice =thrice | one more [time]]
    | GO [by|for|+] SPAN [FORWARD] | advance|simulate|play|run|skip [through] the next <number> WEEKS
    | let TIME pass [for] SPAN | start|begin [the] next week
    | move|skip|go|jump [TIME] forward|ahead [by] <number> | move TIME forward|ahead
    | GO (to|into | until|till) [the] next week | advance|end|finish [the|this|my] week|turn
    | let SPAN (pass|elapse | go by) | pass SPAN | take|do|make (a | <number>) step|steps [forward]) =step
    | (GO [to|until|till|til | up to | for] EVENT | step|advance by event) =event
THE_END = the [very] end [of the game] | end | completion | the finish | game over|end
    | (the game | it) (ends|finishes | is|'s over|done|finished)
STANDING = (on|with|using|under) THE|these [current|standing|existing|default] order|orders|queues | as is | from here
FINISH = (finish [up | it [up|off] | [off] the|this game|simulation|run | the rest of the game]
    | end|complete|conclude the game|simulation | play|run (it | the game | the rest [of the game]) out [to THE_END]
    | play|run out the (game|clock | rest [of the game] | remaining weeks) | play|run|simulate the rest [of the game]
    | let (it | the game | things) play out [to THE_END] | wrap (up the game | (the game | it) up)
    | (GO | play|run it) [through | all the way] to|until|till THE_END) [STANDING] =finish

QUEUE_ORDER = (LISTED =queue | CLEAR | HOLD) [for now]
ORDER = DROP | STEP | FINISH
BARE_ORDER = (SEVERAL MANNER PLACE MANNER | FOUNDER (goes | should|must go) first PLACE MANNER) =queue
LONE_ORDER = ([on to | onto] [the] next week|turn | (one more | another) week | <number> more WEEKS | + <number> WEEKS
        | SPAN forward|ahead | forward SPAN) =step
    | next event =event | (remove DROPPED | let FOUNDERS go | FOUNDERS :|-|> drop) =drop
"""
