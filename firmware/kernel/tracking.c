/* The third stage: who is there. Each person who is awake is fitted given the others, and evidence dismisses them.
 * admission.c looks for newcomers, and rest.c keeps those who have stopped. */
#include "state.h"

#define ON_A_PATH 16         /* a bonus of one bit */
#define SETTLING_EVIDENCES 3 /* of staying, after which passers-by no longer move someone */

int16_t tracking_evidence(const person_t XDATA *person, uint8_t cue, uint8_t offset_share) STACKED
{
    int16_t most = kernel.model.enter * EVIDENCE_MAX_ENTERS;
    return clamp(likelihood_evidence(person->cell, cue, offset_share), -most, most);
}

/* Where the map is inexact, part of a person shows up elsewhere. Someone else needs that much more evidence. */
int16_t tracking_echo(const person_t XDATA *but, uint8_t cue) STACKED
{
    int16_t echo = 0;
    FOR_EACH_PLACE(person) {
        if (person->presence == AWAKE && person != but)
            echo = clamp(scale(person->evidence[cue], person->echo), echo, INT16_MAX);
    }
    return echo;
}

person_ref_t tracking_nearest(uint8_t presence, const uint8_t XDATA *cell) STACKED
{
    person_ref_t found = 0;
    uint16_t least = UINT16_MAX;
    FOR_EACH_PLACE(person) {
        if (person->presence != presence)
            continue;
        uint16_t distance = belief_distance(person, cell);
        if (distance < least) {
            least = distance;
            found = person;
        }
    }
    return found;
}

person_ref_t tracking_at(uint8_t presence, const uint8_t XDATA *cell) STACKED
{
    person_ref_t person = tracking_nearest(presence, cell);
    return person && belief_distance(person, cell) < kernel.model.apart ? person : 0;
}

bool has_stayed(const person_t XDATA *person)
{
    return person->stay_ms > kernel.model.evidence_ms / 2;
}

bool is_at_way_in(const person_t XDATA *person) STACKED
{
    return likelihood_unit_of(person)->room & AT_WAY_IN;
}

void tracking_change_presence(uint8_t from, uint8_t to)
{
    FOR_EACH_PLACE(person) {
        if (person->presence == from)
            person->presence = to;
    }
}

/* A walker's belief can stick at a place that is only locally best. The candidate then finds the right one, but
 * is not admitted, since the walker's track explains most of them. */
static bool candidate_is_better(const person_t XDATA *person, int16_t score) STACKED
{
    return kernel.candidate_ms >= kernel.model.evidence_ms && kernel.candidate.stirs && person->evidence[MOTION] > 0 &&
           belief_distance(person, kernel.candidate.cell) >= kernel.model.apart &&
           likelihood_score(kernel.candidate.cell[0], kernel.candidate.cell[1]) >= score + kernel.model.enter / 2;
}

/* Someone alone is also looked for over the whole floor, as if they had not been found yet. Among others, or
 * after a stay, the better place may be another's.
 * The search is longer where a wrong place is likelier: off the calibrated paths, and when motion goes nowhere. */
static bool floor_has_better(const person_t XDATA *person, int16_t score) STACKED
{
    if (kernel.awake_count != 1 || (person->stay_ms / 2 > kernel.model.evidence_ms && person->evidence[MOTION] <= 0))
        return false;
    uint8_t left = 1;
    if (!kernel.after_gap) {
        left += likelihood_unit_of(person)->bonus < ON_A_PATH;
        if (has_stayed(person) && person->evidence[MOTION] > kernel.model.enter_moving)
            left = 4;
    }
    for (; left; left--) {
        if (search_floor(false) >= score + kernel.model.enter / 2)
            return true;
    }
    return false;
}

/* A passer-by's motion is not all explained by their own track, and would drag along someone who stays. */
static bool is_held(const person_t XDATA *person) STACKED
{
    return kernel.awake_count > 1 && !kernel.after_gap && person->company_ms &&
           person->stay_ms / SETTLING_EVIDENCES >= kernel.model.evidence_ms;
}

static void locate_again(person_ref_t person) STACKED
{
    if (kernel.after_gap)
        belief_start(person, person->cell);
    else
        belief_predict(person);
    int16_t score = belief_update(person);
    if (!kernel.after_gap && candidate_is_better(person, score)) {
        belief_start(person, kernel.candidate.cell);
        belief_update(person);
        admission_drop_candidate();
    } else if (floor_has_better(person, score)) {
        belief_start(person, kernel.found);
        belief_update(person);
    }
}

static void weigh(person_ref_t person) STACKED
{
    likelihood_leave_out_node(person->cell);
    if (!kernel.after_gap) {
        int16_t seen = tracking_evidence(person, MOTION, kernel.model.offset_share);
        person->stirs = seen > 0;
        person->evidence[MOTION] = smoothed(person->evidence[MOTION], seen);
        if (person->evidence[MOTION] > kernel.model.enter)
            kernel.was_walked_away = true;
    }
    int16_t seen = tracking_evidence(person, SHADOW, kernel.model.offset_share);
    /* Whoever has gone out may have left their track on drifted links. */
    if (seen > 0 && has_stayed(person) && is_at_way_in(person))
        seen = clamp(likelihood_pattern_evidence(person->cell), -seen, seen);
    person->evidence[SHADOW] = smoothed(person->evidence[SHADOW], seen);
}

/* Someone who stays has not left, though the map may fit them badly there, or others hide them. */
static int16_t support_of(const person_t XDATA *person) STACKED
{
    int16_t support = clamp(person->evidence[SHADOW] - (tracking_echo(person, SHADOW) >> 1),
                            person->evidence[MOTION] - (tracking_echo(person, MOTION) >> 1), INT16_MAX);
    if (has_stayed(person) && (kernel.awake_count > 1 || !is_at_way_in(person)))
        support += kernel.model.enter - kernel.model.enter / 4;
    return support;
}

/* One is dismissed at a time, since two who explain the same person both look needless. */
static void follow_everyone(void) STACKED
{
    FOR_EACH_PLACE(person) {
        if (person->presence != AWAKE)
            continue;
        likelihood_given_others(person);
        if (is_held(person))
            belief_hold(person);
        else
            locate_again(person);
        weigh(person);
    }
    person_ref_t weakest = 0;
    int16_t least = kernel.model.leave;
    FOR_EACH_PLACE(person) {
        int16_t support = person->presence == AWAKE ? support_of(person) : INT16_MAX;
        if (support < least) {
            least = support;
            weakest = person;
        }
    }
    if (weakest) {
        weakest->presence = ABSENT;
        kernel.awake_count--;
    }
}

/* Those who were awake are found afresh, one after another, and each time all are fitted again. */
static void start_over(void) STACKED
{
    tracking_change_presence(AWAKE, UNPLACED);
    kernel.awake_count = 0;
    kernel.was_walked_away = false;
    kernel.opening_ms = OPENING_EVIDENCES * kernel.model.evidence_ms;
    for (uint8_t found = 0; found <= kernel.model.most_people; found++) {
        admission_drop_candidate();
        if (!admission_step())
            break;
        if (kernel.awake_count > 1)
            follow_everyone();
    }
    tracking_change_presence(UNPLACED, ABSENT);
}

void tracking_step(void) STACKED
{
    kernel.crowded_ms -= smaller(kernel.crowded_ms, kernel.elapsed_ms);
    kernel.newest_ms -= smaller(kernel.newest_ms, kernel.elapsed_ms);
    kernel.opening_ms -= smaller(kernel.opening_ms, kernel.elapsed_ms);
    rest_note_stirring();
    if (kernel.after_gap) {
        start_over();
    } else {
        follow_everyone();
        admission_step();
    }
    rest_step();
}
