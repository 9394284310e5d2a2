"""What can be said to the planner."""

RULES = """
ABOUT = about|around|roughly|approximately|approx|~|probably|likely
SUM = [ABOUT] [$|usd] <number>|<money> [dollars|usd|$]
IN_WEEKS = [ABOUT] (<number> [WEEKS] | a week =one)
BE = [is|be|to|at|as|of|equals|> | [is] worth | will|should be | to be]
OWNER = FOUNDER ['s]
RUNWAY = runway =runway
REVIEW_BY = review [LENGTH] [AT|for] GATEKEEPER | GATEKEEPER ['s] [review] [LENGTH] | LENGTH AT GATEKEEPER
TAKES_WEEKS = BE | [will] take|takes|last|lasts
SUM_OF = CASH|ROUND BE SUM | BURN BE SUM [A_WEEK]
STATED = [his|her|their] (SUM_OF | RUNWAY BE (IN_WEEKS | week <number>) | REVIEW_BY TAKES_WEEKS IN_WEEKS [long])
    | [has|have] (SUM (in|of cash | cash | in the bank | on hand) =cash [left] | IN_WEEKS of RUNWAY)
    | has (SUM left | [ABOUT] ($ <number> | [$] <money>)) =cash
    | [has|have] a ([weekly] burn [rate] =burn of SUM [A_WEEK] | ROUND of SUM | SUM ROUND | RUNWAY of IN_WEEKS)
    | has (cash =cash of SUM) | [is] (burns|burning|spends|spending) =burn SUM [A_WEEK]
    | [is|will] (raises|raising|raise) =round SUM
    | [will] (goes|go bust | runs|run out of cash|money) in|at week <number> =runway
    | [will] TAKES IN_WEEKS AT GATEKEEPER
BELIEF = OWNER STATED =belief {[AND] STATED =also}
    | (THE CASH|ROUND [of|for] FOUNDER BE SUM | THE BURN [of|for] FOUNDER BE SUM [A_WEEK]
    | THE size of OWNER ROUND BE SUM | THE RUNWAY [of|for] FOUNDER BE (IN_WEEKS | week <number>)
    | GATEKEEPER [will] TAKES (IN_WEEKS (with|on|for | to SEEING) FOUNDER)
    | (GATEKEEPER ['s] review [LENGTH] [of|for|with] FOUNDER
        | THE review [LENGTH] ([of|for] FOUNDER [AT] GATEKEEPER | AT GATEKEEPER of|for FOUNDER))
        TAKES_WEEKS IN_WEEKS) =belief
ASSUME = set|update|change|put|record|use | assume|suppose|say|believe|note [that]
    | i|we think|believe|estimate|expect|reckon|assume|guess [that] | my belief|estimate is [that]
BELIEFS = [ASSUME] BELIEF

A_PLAN = [a|an|the|your|my] [new|best|optimal|updated|fresh|good] plan|schedule|advice|recommendation|recommendations
MAKE = make|compute|create|build|suggest|propose|recommend|generate|run|find [me|us] | come up with | for
PLANNER_REQUEST = ([SHOW | MAKE] A_PLAN
        | replan | re plan | plan it|again|ahead | solve | optimize|optimise | advise [me|us]
        | what (should|do i|we do [next] | do|would you recommend|suggest|advise)) =plan
    | ([SHOW] [all] [the|my|our|your] [current|stated] beliefs|assumptions [so far]
        | what (do i|we|you believe | have i|we told you | are you assuming)) =beliefs
    | ([SHOW] [the] HELP | help me =help | (how do you work | how do i use you | what can you do) =help)
"""
