"""The expert's settings, chosen on generated games that no published figure uses. A point is 1% of the mean round."""

WORLDS = 256

# The outlook
FORESEEN = 0.4  # the share of a distant review's spread that will be known in time to plan for it
NEAR_WEEKS = 4.0  # beyond this a review counts as distant
FAIR_CHANCE = 0.1
MERCY, MERCY_WEEKS = 0.12, 3.0  # see rollout.Futures
CAUTION = 0.65
MARGIN = 6.0  # points a founder
RESCUE = 0.03  # runways count as this share longer, since replanning can often save a near miss

# The search
ROLLOUTS = 30.0  # a week, for each review still to start and each founder
OPENING, OPENING_WEEKS = 6.0, 3.0  # the first weeks decide who is kept, so they get this many times more, fading
MOST_VISITS = 1e10  # reviews rolled out in a whole game: it bounds the work on huge or very long ones
PLANS = 6  # kept from week to week, each with another set of founders
VARIATIONS = 14  # a week
POLISHED = 2  # how many of the best plans get a last, cool pass with no slope
HOT, COLD = 8.0, 1.5  # points
SLOPE, SLOPE_WEEKS = 0.5, 10.0  # the mercy shown while searching, so that making a late founder less late counts

# Dropping
BENCH_WEEKS = 2  # for which a hopeful founder outside the plan is kept, in case an answer changes the plan
CLOSE_CALL = 0.15  # and for longer, while a plan with them is behind by less than this share of their round
BENCH_DELAY = 0.03  # the share of their round that it may cost others to keep them moving meanwhile

# Questions: weights against a squared week of doubt about a review that starts now
DECISION_WEIGHT = 0.3
RUNWAY_WEIGHT = 0.25
ROUND_WEIGHT = 12.0
URGENT_WEEKS = 4.0
BENCH_WEIGHT = 0.45
SPLIT_WEEKS = 8  # early on, half of the week's questions wait for the answers to the rest
