"""Questions about founders, and requests for the free pages."""

RULES = """
EVERYONE = (everyone|everybody|all | all [of] [the] founders | every|each founder | each of the founders) =everyone
WHO = FOUNDERS | EVERYONE
WHOSE = [both] FOUNDER ['s] {AND FOUNDER ['s] | <beside> ['s]} | EVERYONE ['s]
WHERE = GATEKEEPERS | EVERY_GATEKEEPER
ROUGHLY = roughly|approximately|approx|about|around|exactly
A_WEEK = a|per|each|every|/ week|wk | weekly
AT_PRESENT = [left|remaining] [on hand | in the bank | in hand | available] [at the moment | currently | today]

CASH = ([remaining|available] cash [balance|position|reserves|reserve|level] | money | funds | [bank] balance) =cash
    AT_PRESENT
BURN = [weekly] ([cash] burn [rate] | burnrate | spend | spending | expenses | costs) =burn [A_WEEK]
ROUND = ([funding|fundraising|target] round [size|amount|value] | raise [size|amount] | deal size) =round
MONEY_FACT = [current|actual|true|real|estimated|expected] CASH|BURN|ROUND [estimate|figure|number|estimates|figures]
LENGTH = length|lengths|time|times|duration|durations|weeks
REVIEW = review|reviews [LENGTH]
AT = at|with|by|from
REVIEW_FACT = REVIEW [AT|for] WHERE | WHERE ['s] (REVIEW | LENGTH) | LENGTH AT WHERE
FACT = THE (MONEY_FACT | [the] [size|amount] of MONEY_FACT | REVIEW_FACT)
FACTS = [both] FACT {[AND|/] FACT}
MONEY_FACTS = [both] THE MONEY_FACT {[AND|/] THE MONEY_FACT}
OF = of|for|on|about

ONE_REVIEW = WHOSE (REVIEW [AT|for] WHERE | WHERE review|reviews) | WHERE ['s] review|reviews OF|with WHO
    | [the|a] review|reviews (OF WHO AT WHERE | AT WHERE OF WHO)
MONEY_ITEM = WHOSE MONEY_FACTS | MONEY_FACTS OF WHO | [the] size|amount|value of WHOSE MONEY_FACTS
ITEM = MONEY_ITEM | WHOSE FACTS | FACTS OF WHO
    | WHERE ['s] REVIEW|LENGTH [OF|with] WHO
    | [the] REVIEW|LENGTH ([OF] WHO [AT] WHERE | [AT|of|for] WHERE [OF|with] WHO)
    | [the] LENGTH of|for ONE_REVIEW

IS = is|'s|are|'re
HAVE = has|have [got]
SEEING = review|see|vet|process|assess|evaluate|handle|finish | look at | get through | meet [with]
TAKES = take|takes|need|needs|spend|spends|require|requires
WILL = will|does|do|would|should|is|are|'s|'ll
GOING = [will | [is|are] going|expected|likely to]
ON_THEM = (with|on|for|over | to SEEING | reviewing | to spend on|with) WHO | for|on|with WHOSE review
HOW_LONG = [ROUGHLY] how (long | many weeks | much time)
DURATION = HOW_LONG ([WILL] WHERE GOING TAKES ON_THEM
    | [WILL] ONE_REVIEW [GOING (take|takes|last|lasts|be|run | is|are)]
    | [WILL] WHO GOING [TAKES|be|stay|is] (AT WHERE | to get through|past WHERE | in review AT WHERE)
    | [WILL] it GOING take|takes ([for] WHERE to SEEING WHO | [for] WHO (to get through|past | to pass | at|with) WHERE)
    | for (WHO AT WHERE | WHERE (to SEEING | with|on) WHO | ONE_REVIEW)
    | AT WHERE for WHO | [WILL] WHERE review WHO [for])
BURNS = (burn|burns|burning|spend|spends|spending) [through] =burn [A_WEEK]
RAISES = ([trying|looking|hoping|aiming|planning|going|want|wants|plan|plans] to raise
    | raise|raises|raising|seeking|targeting | asking for) =round
HOW_MUCH = [ROUGHLY] how much
AMOUNT = HOW_MUCH (MONEY_FACTS ([does|do] WHO [still|currently] HAVE|hold|holds | has|have WHO [got] | for WHO
        | is|'s left|there for WHO) AT_PRESENT
        | [does|do] WHO [still] HAVE =cash (left | in the bank | in cash | on hand | left in the bank)
        | [cash|money|funding|capital] [does|do|is|are|will] WHO [is|are|will] BURNS|RAISES
        | IS WHOSE round|rounds =round worth | is in WHOSE bank [account] =cash)
    | how fast|quickly [does|do|is|are] WHO [is|are] BURNS [cash|money]
    | how big|large|much|high IS MONEY_ITEM | how big|large|much|high MONEY_ITEM is|are
    | how big|large [of] a round (is|are WHO | WHO is|are) RAISES
    | what (size IS WHOSE ROUND | [size] round (is|are WHO RAISES) | [does|do|is|are|'s] WHO [is|are] BURNS
        | is|are|'s WHO RAISES | MONEY_FACTS does|do WHO have AT_PRESENT)
WHAT_IS = what IS | whats
HOW = DURATION | AMOUNT | WHAT_IS [the|your] [estimate OF] ITEM | what ITEM is|are

FIND_OUT = ask|query|check|recheck|reask|inquire|enquire|verify|confirm|probe|estimate|request|get|fetch|measure
    | re ask|check|query | double check | find [out] | look up|at|into | tell|give|show|get me|us | show | let me|us know
    | I_WANT [to know] | know | do you know | may|can|could i|we have|get|know|see|ask | would|will you tell me|us
    | ask|use|spend a|one|another question
ASK = FIND_OUT [again] [about|for|on] [(a|an|another) [new|fresh|better] estimate|reading OF]
TIMES = <number> times | twice =twice | x <number>
AGAIN = again | once [more] | one more time
THEIR = [about|for|on|regarding] [his|her|their|its]
THEY = he|she|they
OF_THEM = (about|for|on|regarding [his|her|their|its] | his|her|their|its) FACTS
    | what his|her|their FACTS is|are
    | HOW_MUCH (MONEY_FACTS THEY HAVE AT_PRESENT | THEY [IS] BURNS|RAISES) | how big|large his|her|their ROUND is
    | HOW_LONG WHERE GOING TAKES
REVIEW_OF = [about|on|regarding|re] WHO | THEIR WHOSE REVIEW
    | HOW_LONG (WHO GOING TAKES | WHOSE review GOING take|takes|is|be|last|lasts | for WHO | [THEY|it GOING TAKES] ON_THEM)
    | [about|for] [the] REVIEW OF WHO
ASKED = ASK (ITEM | HOW | MONEY_FACTS WHO | WHO AT WHERE) | ask|query WHO (OF_THEM | [about] WHERE)
    | ask|query WHERE REVIEW_OF | check with (WHERE REVIEW_OF | WHO OF_THEM) | HOW
MORE = {AND [about|for] ITEM =ask}
QUESTION = ASKED ([AGAIN] =ask MORE | TIMES =ask)
BARE_QUESTION = ([what|how about] MONEY_ITEM | MONEY_FACTS WHO | FOUNDER (WHAT_IS your|THEIR MONEY_FACTS
        | HOW_MUCH MONEY_FACTS do you have AT_PRESENT) | GATEKEEPER HOW_LONG (for WHO | will|do you TAKES ON_THEM)
    | WHOSE (review LENGTH [AT|for] WHERE | review [AT] WHERE | WHERE review [LENGTH] | LENGTH AT WHERE)
    | WHERE ['s] review LENGTH OF|with WHO | [the] review LENGTH (OF WHO AT WHERE | AT|of WHERE OF WHO)
    | [the] LENGTH of ONE_REVIEW) [AGAIN] =ask MORE

BOARD = ([current|latest|updated|full|whole] ([game|status] board | dashboard | [game] status [update|report]
    | [game] state [of play | of the game] | situation | overview | status|state of the board|game)) =board
BRIEFING = [initial|original|opening|full] (briefing|brief) =briefing
ANSWERS = [all [of] THE] [previous|past|earlier|prior|collected] (answers | answer log|history) =answers
    [so far | to date | [that] i|we ['ve|have] [got|received] [so far] | to my|our questions [so far]]
HELP = (help [page|text|menu] | [game] rules [of the game] | instructions | usage | manual
    | [list of] available commands | list of commands | command list) =help
PAGE_NAME = [the|my|our|a] BOARD|BRIEFING|ANSWERS|HELP
SHOW = show|give|send|get|tell [me|us] | display|print|view|see|list|open|check|read|repeat|fetch|refresh|reprint|explain
    | [take|have a] look at | pull|bring up | remind me|us of | I_WANT [some] | may|can|could i|we see|have|get
    | would|will you show [me|us] | WHAT_IS [on|in]
PAGE = ([SHOW] PAGE_NAME | SHOW THE (queues =board | commands =help | routes =briefing)
    | (what does the board look like | how does the board look | where do things|we stand | where are we | where is everyone
        | how do things stand | what week is it | who is|'s where | WHAT_IS going on | WHAT_IS happening
        | how many questions (do i|we have [left] | [are] left | remain) [this week]
        | how much time (do i|we have | is) left) =board
    | (how do|can i|we play [this game | the game] | how to play | how does this|the game work | how does this|it work
        | help me | what commands (are there|available | can i use) | what can i do) =help
    | (brief me|us | remind me|us of the routes) =briefing
    | what (have i|we (learned|learnt|asked) | answers (do|have) i|we have|got|received) [so far] =answers) [again]
"""
