"""Questions about founders, and requests for the free pages."""

RULES = """
EVERYONE = (everyone|everybody|all | all [of] [the] founders | every|each founder | each of the founders) =everyone
WHO = FOUNDERS [each|both] | EVERYONE
WHOSE = [both] FOUNDER ['s] {AND FOUNDER ['s] | <beside> ['s]} | EVERYONE ['s]
WHERE = GATEKEEPERS | EVERY_GATEKEEPER
ROUGHLY = roughly|approximately|approx|about|around|exactly
A_WEEK = a|per|each|every|/ week|wk | weekly
AT_PRESENT = [left|remaining] [on|in hand | in the bank | available] [at the moment | currently | today]

CASH = ([remaining|available] cash [balance|balances|position|positions|reserves|reserve|level|levels|situation|pile]
    | [remaining] money|funds | bank|account balance) =cash AT_PRESENT
BURN = [weekly] (burn|<cash-burn> [rate|rates] | burns|burnrate|spend|spending|expenses|costs | rate of burn) =burn
    [A_WEEK]
ROUND = ([funding|fundraising|target] round|rounds [size|sizes|amount|value] | [target] raise [size|amount|target]
    | deal size | funding|fundraising target|goal) =round
MONEY_FACT = [current|actual|true|real|estimated|expected] CASH|BURN|ROUND [estimate|figure|number|estimates|figures]
LENGTH = length|lengths|time|times|duration|durations|weeks
REVIEW = [expected|estimated] review|reviews|meeting|diligence [LENGTH]
AT = at|with|by|from|@
REVIEW_FACT = REVIEW [AT|for] WHERE | WHERE ['s] (REVIEW | LENGTH) | LENGTH AT WHERE
FACT = THE (MONEY_FACT | [the] [size|amount] of MONEY_FACT | REVIEW_FACT)
FACTS = [both] FACT {[AND|/] FACT}
MONEY_FACTS = [both] THE MONEY_FACT {[AND|/] THE MONEY_FACT}
OF = of|for|on|about
IS = is|'s|are|'re
HAVE = has|have [got] | hold|holds|holding | sitting on

ONE_REVIEW = WHOSE (REVIEW [AT|for] WHERE | WHERE ['s] review|reviews) | WHERE ['s] review|reviews OF|with WHO
    | [the|a] review|reviews (OF WHO AT WHERE | AT WHERE OF WHO)
MONEY_ITEM = WHOSE MONEY_FACTS | MONEY_FACTS OF WHO {AND OF FOUNDER}
    | [the] size|sizes|amount|value of WHOSE MONEY_FACTS
    | WHOSE balance =cash | WHOSE MONEY_FACTS like
    | [the] [size of the] (round|amount =round [that] WHO IS raising
        | [amount of] cash|money =cash [that] WHO HAVE AT_PRESENT)
ITEM = MONEY_ITEM | WHOSE [fact] FACTS | FACTS OF WHO
    | WHERE ['s] REVIEW|LENGTH [OF|with] WHO
    | [the] REVIEW|LENGTH ([OF] WHO [AT] WHERE | [AT|of|for] WHERE [OF|with] WHO)
    | [the] LENGTH of|for ONE_REVIEW

SEEING = review|see|vet|process|assess|evaluate|handle | look at | get through | meet [with]
TAKES = take|takes|need|needs|spend|spends|require|requires
WILL = will|does|do|would|should|is|are|'s|'ll
GOING = [will | [is|are] going|expected|likely to]
LASTS = GOING (take|takes|last|lasts|be|run | is|are)
ON_THEM = (with|on|for|over | to SEEING | reviewing | to spend on|with) WHO {AND with|on|for FOUNDER}
    | for|on|with WHOSE review
HOW_LONG = [ROUGHLY] how (long | many weeks | much time)
DURATION = HOW_LONG ([WILL] WHERE GOING (TAKES ON_THEM | be with|reviewing WHO)
    | [WILL] ONE_REVIEW [LASTS]
    | [WILL] (WHERE ['s] review LASTS for|with WHO | WHOSE review LASTS AT WHERE)
    | [WILL] WHO GOING [TAKES|be|stay|is] (AT WHERE | to get through|past WHERE | in review AT WHERE)
    | [WILL] it GOING take|takes ([for] WHERE to SEEING WHO | to (SEEING WHO AT | get WHO through|past) WHERE
        | [for] WHO (to get through|past | to pass|clear | at|with) WHERE)
    | for (WHO AT WHERE | WHERE (to SEEING | with|on) WHO | ONE_REVIEW)
    | AT WHERE for WHO | to SEEING WHO AT WHERE | [WILL] WHERE review WHO [for])
BURNS = (burn|burns|burning|spend|spends|spending|lose|loses|losing) [through] [cash|money] =burn [A_WEEK]
    | go|goes|going through [cash|money] =burn A_WEEK
RAISES = ([trying|looking|hoping|aiming|planning|going|want|wants|plan|plans|hope|hopes] to raise
    | raise|raises|raising|seeking|targeting | asking|looking for) =round
HOW_MUCH = [ROUGHLY] how much | how many dollars [of] | what amount of
DO = does|do|is|are|'s
AMOUNT = HOW_MUCH (MONEY_FACTS ([DO] WHO [still|currently] HAVE | has|have WHO [got] | [for] WHO
            | (is|'s left|there | remains) for|with WHO) AT_PRESENT
        | [DO] WHO [still] HAVE =cash (left [in the bank] | in the bank | in cash | on hand)
        | [cash|money|funding|capital] [DO|will] WHO [IS|will] [currently] BURNS|RAISES
        | IS WHOSE round|rounds =round worth|for | is [left] in WHOSE bank [account] =cash)
    | (how fast|quickly | at what rate) [DO] WHO [IS] BURNS
    | how big|large|much|high (IS MONEY_ITEM | MONEY_ITEM is|are | will MONEY_ITEM be)
    | how big|large [of] a round (IS WHO | WHO IS) RAISES
    | what (size IS WHOSE ROUND | IS WHOSE round|rounds =round worth | ([size] round | amount) DO WHO RAISES
        | [DO] WHO [IS] BURNS | DO|will WHO RAISES | MONEY_FACTS does|do WHO have AT_PRESENT
        | (does|do|has|'s WHO have|got in the bank | IS [left] in WHOSE bank [account]) =cash)
WHAT_IS = what IS
HOW = DURATION | AMOUNT | HOW_MUCH will|would|does WHOSE round =round (bring [in] | be worth | raise)
    | (WHAT_IS | how IS) [[the|your] estimate OF] ITEM | what ITEM is|are

FIND_OUT = ask|query|check|recheck|reask|inquire|enquire|verify|confirm|probe|estimate|request|get|fetch|measure|report
    | re ask|check|query | double check | find [out] | look up|at|into | tell|give|show|get me|us | show
    | let me|us know | I_WANT [to know|see] | know | do you know | may|can|could i|we have|get|know|see|ask
    | would|will you tell me|us | i wonder | i 'm|am curious
    | ask|use|spend a|one|another question [to ask]
ASK = FIND_OUT [again] [about|for|on] [(a|an|another) [new|fresh|better] estimate|reading OF]
TIMES = <number> times | twice =twice | x <number>
AGAIN = again | once [more] | one more time
THEIR = [about|for|on|regarding] [his|her|their|its]
THEY = he|she|they
OF_THEM = (about|for|on|regarding [his|her|their|its] | his|her|their|its) FACTS
    | about|for the size|amount of his|her|their MONEY_FACT
    | what (his|her|their FACTS is|are | THEY [IS] BURNS|RAISES)
    | HOW_MUCH (MONEY_FACTS do you have AT_PRESENT | do|are you BURNS|RAISES) | what IS your MONEY_FACTS
    | HOW_MUCH (MONEY_FACTS THEY HAVE AT_PRESENT | THEY [IS] BURNS|RAISES) | how big|large his|her|their ROUND is
    | HOW_LONG (WHERE GOING TAKES | (the|his|her|their) (review AT WHERE | [gatekeeper] <gatekeeper> review) LASTS)
REVIEW_OF = [about|on|regarding|re] WHO | THEIR WHOSE REVIEW | [about|for] [the] REVIEW OF WHO
    | HOW_LONG (WHO GOING TAKES | WHOSE review LASTS | for WHO | [THEY|it ['ll] GOING TAKES] ON_THEM
        | the review of WHO LASTS)
ASKED = ASK (ITEM | HOW | MONEY_FACTS WHO | WHO AT WHERE) | ask|query WHO (OF_THEM | [about] WHERE)
    | ask|query WHERE REVIEW_OF | check with (WHERE REVIEW_OF | WHO OF_THEM) | HOW
MORE = {AND [about|for] ITEM =ask}
QUESTION = ASKED ([AGAIN] =ask MORE | TIMES =ask)
BARE_QUESTION = ([what|how about] MONEY_ITEM | (cash =cash | burn =burn | round =round) WHO
    | FOUNDER (WHAT_IS your|THEIR MONEY_FACTS | HOW_MUCH MONEY_FACTS do you have AT_PRESENT
        | HOW_MUCH do|are you BURNS|RAISES | has HOW_MUCH CASH | [IS] BURNS|RAISES HOW_MUCH [A_WEEK])
    | for|about|regarding WHO ((ASK | WHAT_IS) [his|her|their] FACTS | HOW_LONG WILL WHERE [review] GOING TAKES)
    | (ONE_REVIEW | WHO AT WHERE) HOW_LONG | GATEKEEPER HOW_LONG (for WHO | will|do you TAKES ON_THEM)
    | WHOSE (review LENGTH [AT|for] WHERE | review [AT] WHERE | WHERE review [LENGTH] | LENGTH AT WHERE)
    | WHERE ['s] review LENGTH OF|with WHO | [the] review LENGTH (OF WHO AT WHERE | AT|of WHERE OF WHO)
    | [the] LENGTH of ONE_REVIEW) [AGAIN] =ask MORE
OTHER = [for|with|of|on] FOUNDERS | [at|with|for] GATEKEEPERS | [(his|her|their) =pronoun] MONEY_FACTS
FOLLOW_UP = (what|how about | [the] same [question|thing]) OTHER =follow
SHORT_FOLLOW_UP = and OTHER =follow =short

BOARD = [current|latest|updated|full|whole] ([game|status] board [state|status] | dashboard
    | [game] status [update|report] | [game] state [of play] | situation | overview | status|state of the board|game)
    =board
BRIEFING = [initial|original|opening|full] (briefing|brief) =briefing
ANSWERS = [all [of] THE] [previous|past|earlier|prior|collected] (answers | answer log|history) =answers
    [so far | to date | [that] i|we ['ve|have] [got|received] [so far] | to my|our questions [so far]]
HELP = (help [page|text|menu] | [game] rules [of the game] | instructions | usage | manual
    | [list of] available commands | list of commands | command list) =help
PAGE_NAME = [the|my|our|a] BOARD|BRIEFING|ANSWERS|HELP
SHOW = show|give|send|get|tell [me|us] | [take|have a] look at | pull|bring up | remind me|us of
    | display|print|view|see|list|open|check|read|repeat|fetch|refresh|reprint|explain|recap|resend | ask for
    | I_WANT [some] | may|can|could i|we see|have|get | would|will you show [me|us] | WHAT_IS [on|in]
PAGE = ([SHOW] PAGE_NAME | show|tell me|us where (everyone is | things|we stand) =board
    | SHOW THE (queues =board | commands =help | routes =briefing)
    | (what does|'s the board look like | how does the board look | how IS the board [looking]
        | where do things|we stand
        | where are we | where is everyone | how do things stand | what week is it | who IS where
        | WHAT_IS going on | WHAT_IS happening | how much time (do i|we have | is) left
        | how many questions (do i|we have [left] | [are] left | remain) [this week]) =board
    | (how do|can i|we play [this game | the game] | how to play | how does (this|the game | this|it) work
        | help me | what commands (are there|available | can i use) | what can i do) =help
    | brief me|us =briefing
    | what (have i|we learned|learnt|asked | answers do|have i|we have|got|received) [so far] =answers) [again]
"""
