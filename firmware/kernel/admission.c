/* Newcomers. One more belief, the candidate, looks for someone in what all the others leave unexplained, and
 * evidence admits it. */
#include "state.h"

void admission_drop_candidate(void)
{
    kernel.candidate.presence = ABSENT;
    kernel.candidate_ms = 0;
}

/* A body's pattern also comes by chance from what walkers leave unexplained, and remains where someone slept while
 * the room changed. So a shadow alone is nobody while others move, or after the last has walked away. */
static bool shadow_may_admit(void) STACKED
{
    if (kernel.opening_ms)
        return true;
    FOR_EACH_PLACE(person) {
        if (person->presence == AWAKE && person->evidence[MOTION] > 0)
            return false;
        if (person->presence == RESTING && person->stay_ms / 2 < kernel.model.evidence_ms) /* not yet signed */
            return false;
    }
    return kernel.awake_count || kernel.resting_count || !kernel.was_walked_away;
}

/* Moves the candidate on, or to a better place. There is none while no unit explains anything. */
static void place_candidate(void) STACKED
{
    person_ref_t candidate = &kernel.candidate;
    int16_t score = search_floor(!shadow_may_admit());
    int16_t own = candidate->presence == AWAKE ? likelihood_score(candidate->cell[0], candidate->cell[1]) : 0;
    if (own > 0 && (own >= score || belief_distance(candidate, kernel.found) < 2 * kernel.model.apart)) {
        kernel.candidate_ms = add_held(kernel.candidate_ms, kernel.elapsed_ms);
        belief_predict(candidate);
        belief_update(candidate);
        return;
    }
    kernel.candidate_ms = 0;
    if (own <= 0 || kernel.awake_count) { /* in an empty room, a better place is the same newcomer's */
        clear_bytes((bytes_t)candidate, sizeof *candidate);
        kernel.candidate_motion = 0;
    }
    if (score > (kernel.after_gap ? -kernel.model.enter : 0)) {
        candidate->presence = AWAKE;
        belief_start(candidate, kernel.found);
        belief_update(candidate);
    }
}

/* A lasting change moves the links for one round, and a person for longer. Where others walk, motion far from any
 * way in is most likely theirs. */
static bool candidate_moves(void) STACKED
{
    if (kernel.after_gap)
        return false;
    int16_t seen = tracking_evidence(&kernel.candidate, MOTION, kernel.model.offset_share);
    int16_t twice = clamp(seen, INT16_MIN, kernel.candidate_motion), needed = kernel.model.enter_moving;
    kernel.candidate_motion = seen;
    kernel.candidate.stirs = seen > 0;
    kernel.candidate.evidence[MOTION] = smoothed(kernel.candidate.evidence[MOTION], seen);
    if (!kernel.awake_count && seen > kernel.model.enter)
        kernel.was_walked_away = false;
    if (kernel.awake_count && !is_at_way_in(&kernel.candidate))
        needed += needed;
    return twice > needed && kernel.candidate.evidence[MOTION] > needed + tracking_echo(EVERYONE, MOTION);
}

/* Drift casts shadows too, so a new shadow must have a body's pattern, whatever its size. */
static bool candidate_stands(void) STACKED
{
    person_ref_t candidate = &kernel.candidate;
    int16_t needed = kernel.model.enter, seen = tracking_evidence(candidate, SHADOW, kernel.model.offset_share);
    bool may_stand = shadow_may_admit();
    if (!kernel.opening_ms && !kernel.awake_count && !kernel.resting_count) /* nobody was seen to walk in */
        needed += needed;
    if (tracking_at(UNPLACED, candidate->cell)) /* they were there before the gap */
        needed = kernel.model.leave;
    else if (may_stand && seen > 0)
        seen = clamp(likelihood_pattern_evidence(candidate->cell), -seen, seen);
    candidate->evidence[SHADOW] = smoothed(candidate->evidence[SHADOW], seen);
    return may_stand && candidate->evidence[SHADOW] > needed + tracking_echo(EVERYONE, SHADOW);
}

/* After a gap, a newcomer takes the number of the nearest person from before it, and their stay. */
static void admit_candidate(void) STACKED
{
    person_ref_t person = tracking_nearest(UNPLACED, kernel.candidate.cell);
    if (person) {
        kernel.candidate.evidence[MOTION] = belief_distance(person, kernel.candidate.cell) >= kernel.model.apart;
    } else {
        for (person = kernel.people; person->presence != ABSENT;)
            person++;
        copy_bytes((bytes_t)person->anchor, (rom_t)kernel.candidate.position, sizeof person->anchor);
        person->stay_ms = person->company_ms = 0;
    }
    copy_bytes((bytes_t)person, (rom_t)&kernel.candidate, offsetof(person_t, anchor));
    person->evidence[SHADOW] = clamp(person->evidence[SHADOW], kernel.model.enter, INT16_MAX);
    PROBE(WINDOW_OF(person) = WINDOW_OF(&kernel.candidate));
    kernel.awake_count++;
    kernel.newest = person;
    kernel.newest_ms = OPENING_EVIDENCES * kernel.model.evidence_ms;
    copy_bytes(kernel.newest_cell, person->cell, sizeof kernel.newest_cell);
    admission_drop_candidate();
}

/* Returns whether someone was admitted. */
bool admission_step(void) STACKED
{
    likelihood_given_others(EVERYONE);
    place_candidate();
    if (kernel.candidate.presence != AWAKE)
        return false;
    likelihood_leave_out_node(kernel.candidate.cell);
    bool moves = candidate_moves();
    bool is_someone = candidate_stands() || moves;
    if (tracking_at(AWAKE, kernel.candidate.cell) || rest_claims_candidate(is_someone))
        return false;
    if (kernel.awake_count + kernel.resting_count < kernel.model.most_people) {
        if (is_someone)
            admit_candidate();
        return is_someone;
    }
    /* So many people hide most of one more, who then shows only now and again, and faintly. */
    if (is_someone || (kernel.candidate_ms &&
                       kernel.candidate.evidence[MOTION] > kernel.model.enter_moving - kernel.model.enter_moving / 4 &&
                       kernel.candidate.evidence[SHADOW] > 0))
        kernel.crowded_ms = OPENING_EVIDENCES * kernel.model.evidence_ms;
    return false;
}
