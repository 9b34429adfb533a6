/* One person's belief, by an assumed-density filter, and the ELM's output layer.
 *
 * The belief moves on with their velocity and widens. Units are then scored outwards from where they are
 * expected, for as long as the scores stay near the best. Normalised, these are the hidden outputs: their mean
 * and variance are the new belief, and through beta they give the position. */
#include "state.h"

#define WINDOW_MIDDLE (WINDOW_SIDE * WINDOW_SIDE / 2)
#define WORTH_TRYING (4 * 16) /* the neighbours of a unit that is 16 times less likely than the best are not */
#define SHARPEST (3 * 16)     /* a drop of 3 bits to the next cell is a Gaussian half a cell wide */
#define VARIANCE_HELD 64      /* half a cell */
#define LOOK_AHEAD_MAX_MS 1000 /* people turn, so a velocity says nothing about later than this */
#define CENTRE_OF(cell) ((int16_t)((uint16_t)(uint8_t)(cell) << 8))
#define CELL_OF(position) ((uint8_t)(((position) + 128) >> 8))
#define THROUGH_A_WALL (4 * 16) /* a prior of 4 bits against it in each round, so a wrong plan only delays a belief */
#define CANDIDATE_UNITS 9
#define SIDES 4
#define NEIGHBOURS 8

static const int8_t CODE neighbours[NEIGHBOURS][2] = {{1, 0}, {-1, 0}, {0, 1},  {0, -1},
                                                      {1, 1}, {-1, 1}, {1, -1}, {-1, -1}};

static int16_t on_grid(int16_t position, int16_t move, uint8_t axis) STACKED
{
    return position + clamp(move, -position, CENTRE_OF(kernel.model.cells[axis] - 1) - position);
}

/* In 256ths of a second. */
static uint16_t look_ahead(void)
{
    return smaller(kernel.elapsed_ms, LOOK_AHEAD_MAX_MS) >> 2;
}

/* Within 12% of the straight line, without a root. */
static uint16_t length_of(int16_t across, int16_t along) STACKED
{
    if (across < 0)
        across = -across;
    if (along < 0)
        along = -along;
    return across > along ? (uint16_t)across + (along >> 1) : (uint16_t)along + (across >> 1);
}

uint16_t belief_distance(const person_t XDATA *person, const uint8_t XDATA *cell) STACKED
{
    return length_of(person->position[0] - CENTRE_OF(cell[0]), person->position[1] - CENTRE_OF(cell[1]));
}

void belief_start(person_ref_t person, const uint8_t XDATA *cell) STACKED
{
    for (uint8_t axis = 0; axis < 2; axis++) {
        person->position[axis] = CENTRE_OF(person->cell[axis] = cell[axis]);
        person->velocity[axis] = 0;
    }
    person->variance = VARIANCE_MAX;
    person->is_predicted = false;
}

void belief_hold(person_ref_t person) STACKED
{
    person->velocity[0] = person->velocity[1] = 0;
    person->variance = VARIANCE_HELD;
}

/* By this many 256ths of the way to the position. Returns how far apart the two were. */
uint16_t belief_move_anchor(person_ref_t person, uint16_t share) STACKED
{
    int16_t across = person->position[0] - person->anchor[0], along = person->position[1] - person->anchor[1];
    person->anchor[0] += scale(across, share);
    person->anchor[1] += scale(along, share);
    return length_of(across, along);
}

/* At the anchor, unless that lies off the floor. */
void belief_settle(person_ref_t person) STACKED
{
    uint8_t column = CELL_OF(person->anchor[0]), row = CELL_OF(person->anchor[1]);
    belief_hold(person);
    if (likelihood_unit(column, row)->bonus == OFF_FLOOR)
        return;
    person->cell[0] = column;
    person->cell[1] = row;
    for (uint8_t axis = 0; axis < 2; axis++) {
        person->output[axis] += person->anchor[axis] - person->position[axis];
        person->position[axis] = person->anchor[axis];
    }
}

/* The square of a distance within the window, in 256ths of a squared cell. */
static uint16_t squared(FAST int16_t distance)
{
    uint8_t sixteenths = (uint8_t)((uint16_t)(distance < 0 ? -distance : distance) >> 4);
    return PRODUCT(sixteenths, sixteenths);
}

/* What the belief says against a cell. */
static int16_t prior_cost(const uint8_t XDATA *cell) STACKED
{
    uint16_t distance = squared(CENTRE_OF(cell[0]) - kernel.expected[0]);
    return scale((int16_t)(distance + squared(CENTRE_OF(cell[1]) - kernel.expected[1])), kernel.prior_gain);
}

/* Scores the unit after the window's last, whose cell and place are filled in, and keeps it if it is on the floor. */
static void try_next_unit(void) STACKED
{
    active_t XDATA *unit = kernel.window->units + kernel.window->count;
    kernel.window->tried[unit->place] = OFF_FLOOR;
    if (unit->cell[0] >= kernel.model.cells[0] || unit->cell[1] >= kernel.model.cells[1])
        return;
    unit->score = likelihood_score(unit->cell[0], unit->cell[1]);
    if (kernel.bonus == OFF_FLOOR)
        return;
    unit->score += kernel.bonus - prior_cost(unit->cell);
    if (!((kernel.room | kernel.own_room) & IN_DOORWAY) && (uint8_t)((kernel.room ^ kernel.own_room) & ~AT_WAY_IN))
        unit->score -= THROUGH_A_WALL;
    unit->beta[0] = kernel.beta[0];
    unit->beta[1] = kernel.beta[1];
    unit->output = 0;
    if (unit->score > kernel.window->units[kernel.window->best].score)
        kernel.window->best = kernel.window->count;
    kernel.window->tried[unit->place] = ++kernel.window->count;
}

/* The best unit whose neighbours are worth trying, if any. The best of all has its corners tried too. */
static active_t XDATA *next_to_spread(void)
{
    active_t XDATA *FAST unit = kernel.window->units;
    active_t XDATA *FAST chosen = unit + kernel.window->best;
    if (chosen->output < NEIGHBOURS)
        return chosen;
    FAST int16_t to_beat = chosen->score - WORTH_TRYING;
    chosen = 0;
    for (FAST uint8_t left = kernel.window->count; left; left--, unit++) {
        if (unit->output < SIDES && unit->score > to_beat) {
            to_beat = unit->score;
            chosen = unit;
        }
    }
    return chosen;
}

/* The window's place next to this one, or WINDOW_MIDDLE, which is always tried, if that lies outside. */
static uint8_t place_beside(FAST uint8_t place, FAST uint8_t neighbour)
{
    FAST uint8_t column = (uint8_t)(place % (uint8_t)WINDOW_SIDE + neighbours[neighbour][0]);
    FAST uint8_t row = (uint8_t)(place / (uint8_t)WINDOW_SIDE + neighbours[neighbour][1]);
    return column < WINDOW_SIDE && row < WINDOW_SIDE ? (uint8_t)(PRODUCT(row, WINDOW_SIDE) + column)
                                                     : WINDOW_MIDDLE;
}

/* Fills in the next unit to try. False if there is none. */
static bool choose_next_unit(void) STACKED
{
    for (active_t XDATA *from; (from = next_to_spread()) != 0;) {
        uint8_t side = from->output++, place = place_beside(from->place, side);
        if (kernel.window->tried[place])
            continue;
        active_t XDATA *unit = kernel.window->units + kernel.window->count;
        unit->cell[0] = (uint8_t)(from->cell[0] + neighbours[side][0]);
        unit->cell[1] = (uint8_t)(from->cell[1] + neighbours[side][1]);
        unit->place = place;
        return true;
    }
    return false;
}

static void start_window(const person_t XDATA *person) STACKED
{
    clear_bytes(kernel.window->tried, sizeof kernel.window->tried);
    kernel.window->count = kernel.window->best = 0;
    kernel.own_room = person->is_predicted ? likelihood_unit_of(person)->room : IN_DOORWAY;
    /* A Gaussian costs log2(e) / 2 bits for each squared distance over the variance. */
    kernel.prior_gain = ratio(23, 2 * person->variance);
    for (uint8_t axis = 0; axis < 2; axis++) {
        kernel.expected[axis] = person->position[axis];
        kernel.window->units->cell[axis] = CELL_OF(kernel.expected[axis]);
    }
    kernel.window->units->place = WINDOW_MIDDLE;
}

/* Cells cannot show a belief narrower than they are: its mean would jump from centre to centre. So the scores
 * are softened to that width, which keeps their peak where it is. Returns the gain, in 256ths. */
static uint16_t softening(void) STACKED
{
    const active_t XDATA *best = kernel.window->units + kernel.window->best;
    uint16_t drops = 0, allowed = 0;
    for (uint8_t side = 0; side < SIDES; side++) {
        uint8_t index = kernel.window->tried[place_beside(best->place, side)] - 1;
        if (index < WINDOW_UNITS) {
            drops += smaller((uint16_t)(best->score - kernel.window->units[index].score), INT16_MAX / SIDES);
            allowed += SHARPEST;
        }
    }
    return drops > allowed ? ratio(allowed, drops) : 256;
}

/* Sets the hidden outputs. They add up to at most 255; returns their sum. */
static uint8_t activate(void) STACKED
{
    uint16_t gain = softening(), sum = 0;
    int16_t top = kernel.window->units[kernel.window->best].score;
    active_t XDATA *unit = kernel.window->units;
    for (uint8_t left = kernel.window->count; left; left--, unit++)
        sum += unit->output = half_to_the((uint16_t)wide_product((uint16_t)(top - unit->score), gain));
    gain = smaller(ratio(255, sum), 255);
    sum = 0;
    for (uint8_t left = kernel.window->count; left; left--) {
        unit--;
        sum += unit->output = (uint8_t)(PRODUCT(unit->output, gain) >> 8);
    }
    return (uint8_t)sum;
}

/* Along one axis: the sums of the outputs times their offset from the best unit, its square, and their beta. */
static XDATA PER_THREAD uint16_t offset_sum; /* from WINDOW_SIDE cells before the best unit */
static XDATA PER_THREAD uint16_t square_sum, beta_sum;

static void take_moments(uint8_t axis)
{
    const active_t XDATA *unit = kernel.window->units;
    FAST uint8_t own = axis, middle = unit[kernel.window->best].cell[own];
    FAST uint16_t offsets = 0, squares = 0, betas = 0;
    for (FAST uint8_t left = kernel.window->count; left; left--, unit++) {
        uint8_t output = unit->output;
        if (!output)
            continue;
        uint8_t offset = unit->cell[own] - middle;
        offsets += PRODUCT(output, offset + WINDOW_SIDE);
        squares += PRODUCT(output, PRODUCT(offset, offset));
        betas += PRODUCT(output, unit->beta[own]);
    }
    offset_sum = offsets;
    square_sum = squares;
    beta_sum = betas;
}

void belief_predict(person_ref_t person) STACKED
{
    for (uint8_t axis = 0; axis < 2; axis++)
        person->position[axis] = on_grid(person->position[axis], scale(person->velocity[axis], look_ahead()), axis);
    /* The faster they go, the further off a turn takes them. */
    int16_t growth = scale((int16_t)length_of(person->velocity[0], person->velocity[1]), kernel.model.turning);
    growth = scale(growth + (int16_t)kernel.model.diffusion, kernel.elapsed_ms >> 2);
    person->variance = smaller(person->variance + (uint16_t)growth, VARIANCE_MAX);
    person->is_predicted = true;
}

static void correct_axis(person_ref_t person, uint8_t axis, uint8_t output_sum) STACKED
{
    take_moments(axis);
    int16_t position = (int16_t)ratio(offset_sum, output_sum) - WINDOW_SIDE * 256;
    uint16_t square = ratio(square_sum, output_sum);
    person->variance += (square - smaller(squared(position), square)) >> 1;
    position += CENTRE_OF(person->cell[axis] = kernel.window->units[kernel.window->best].cell[axis]);
    if (person->is_predicted) { /* an alpha-beta filter's step. The velocity leaks, since people stop and turn */
        int16_t miss = position - person->position[axis] - scale(person->velocity[axis], look_ahead() >> 2);
        miss = scale(miss, ratio(1000, kernel.elapsed_ms + kernel.model.velocity_ms));
        person->velocity[axis] = clamp(person->velocity[axis] + miss, -SPEED_MAX, SPEED_MAX);
    }
    person->position[axis] = on_grid(0, position, axis);
    person->output[axis] = position + (int16_t)(ratio(beta_sum, output_sum) / BETA_CELL) - 128 * (256 / BETA_CELL);
}

static int16_t correct(person_ref_t person) STACKED
{
    uint8_t output_sum = activate();
    person->variance = VARIANCE_MIN;
    correct_axis(person, 0, output_sum);
    correct_axis(person, 1, output_sum);
    person->is_predicted = false;
    person->echo = likelihood_unit_of(person)->echo;
    PROBE(WINDOW_OF(person) = *kernel.window);
    return kernel.window->units[kernel.window->best].score + prior_cost(person->cell);
}

/* Among several, peaks are harder to find. They share the time that a full room would take. */
static uint8_t units_for(const person_t XDATA *person) STACKED
{
    if (kernel.awake_count < 2)
        return kernel.model.belief_units;
    if (person == &kernel.candidate)
        return CANDIDATE_UNITS;
    uint8_t all = (uint8_t)PRODUCT(kernel.model.most_people + 1, kernel.model.belief_units);
    return (uint8_t)smaller((uint8_t)(all - CANDIDATE_UNITS) / kernel.awake_count, WINDOW_UNITS);
}

/* Returns the score of the best unit, without the belief's own say. */
int16_t belief_update(person_ref_t person) STACKED
{
    start_window(person);
    try_next_unit();
    if (!kernel.window->count) { /* nobody walks off the floor, so start from where they were */
        belief_start(person, person->cell);
        start_window(person);
        try_next_unit();
        if (!kernel.window->count)
            return 0;
    }
    uint8_t most = units_for(person);
    for (kernel_pause(); kernel.window->count < most && choose_next_unit(); kernel_pause())
        try_next_unit();
    return correct(person);
}

/* Readings are older than their round's end, so the position is reported a little ahead. */
int16_t belief_report(const person_t XDATA *person, uint8_t axis) STACKED
{
    int16_t ahead = scale(person->velocity[axis], (uint16_t)wide_product(look_ahead(), kernel.model.lead));
    int16_t far_edge = CENTRE_OF(kernel.model.cells[axis] - 1) + 127;
    return person->output[axis] + clamp(ahead, -127 - person->output[axis], far_edge - person->output[axis]);
}

/* The unit's radius is what validation found for one person. Each other person adds 3/8 of it, and a belief
 * that is wider than a cell adds its excess. */
uint16_t belief_radius(const person_t XDATA *person) STACKED
{
    uint8_t own = likelihood_unit_of(person)->radius;
    uint16_t radius = PRODUCT(own, (256 / RADIUS_CELL / 8) * (5 + 3 * (kernel.awake_count + kernel.resting_count)));
    return person->variance > 256 ? radius + ((person->variance - 256) >> 1) : radius;
}
