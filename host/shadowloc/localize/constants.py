"""Every constant of the map ELM, with its unit in its name, and where it came from.

"Radio" and "body" are physical facts. "Basement" was chosen on Neal Patwari's recordings, and "both" on those
and the simulated room together, where the optimum is flat. A model's block is rebuilt when any changes.
"""

# Features
CHANGE_MAX_DB = 15  # radio: a larger change is a deep fade, and says no more
FADE_DB = 40.0  # basement: a link this much weaker than its length suggests would count a tenth
MISMATCH_DB = 5.5  # both: people move a node's links by up to 5 dB on average, and another place by 6 or more
GAP_S = 2.5  # body: after this long a walker may be anywhere, and has no motion to show
SWEEP_S = 10.0  # choice: the time in which a reference may move by 1 dB

# The link model
BLOCKED_M = 0.05  # body: the extra path over which it leaves the line of sight
GRAZED_M = 0.6  # basement: and over which it leaves the reflections beside that line
FALLOFF = 1.25  # basement: half of the indoor path-loss exponent
BLOCKED_DB = 0.9  # basement: the strengths of the three effects, until a calibration gives the room's own
GRAZED_DB = 1.7
SCATTERED_DB = 2.3
WALL_DB = 4.0  # radio: what a light inner wall takes from a wave
MOTION_SHARE = 0.6  # basement: of the first two, which a body keeps up as it moves, this much shows as motion

# The radio map and beta
CELL_M = 0.35  # both: the spacing of the hidden units, where the sink has room
DETAIL_M = 0.2  # basement: how far fading keeps what was measured at a place valid
REACH_M = 1.7  # basement: and how far walls and furniture do
MAP_RIDGE = 1.7  # both: the variance of one reading of a place, over that of what the link model misses
WALKED_TEMPER = 0.8  # basement: how much of the odds for a walked place counts in each round
BETA_RIDGE_S = 1.5  # basement: a unit's own place counts as this much walking

# The likelihood
NOISE_ROOT_DB = 0.11  # both: the misses of the best fit that can be believed
OFFSET_SHARE = 0.65  # both: the share of a miss common to all pairs that is forgiven
TEMPER = 0.36  # both: pairs are not independent. Motion comes from the same readings as shadow, and gets half

# Tracking
STEP_M_PER_ROOT_S = 0.28  # body: how fast the belief of someone who stands widens
TURNING_M = 0.35  # body: the variance that each metre of walking adds, over that metre
EVIDENCE_S = 1.0  # both: the time over which evidence is taken. The tracker's other times are multiples of it
ENTER_NATS_PER_ROOT_PAIR = 0.6  # both: the evidence that admits someone by their shadow
ENTER_MOVING_NATS = 1.6  # both: and by their motion. A quarter of it keeps them
ECHO_SHARE = (
    0.25  # basement: the share of a person's evidence that shows up elsewhere, where nobody calibrated
)
APART_M = 0.7  # body: two people closer than this are one. Half of it is the near field of each
UNWALKED_RADIUS = (
    1.4  # both: radius_m where nobody calibrated, over the root of the floor's area for each node
)
