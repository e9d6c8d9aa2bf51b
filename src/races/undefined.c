// Tries whether undefined values matter. The blocks in which they arose are run again with garbage
// in their place. If every address, and every value that is stored to global memory, stays the
// same, they do not. Otherwise the first difference between the runs is where the value is used.
//
// Unlike following a taint, this is exact to the bit: a value that is masked off, multiplied by an
// integer zero or never selected makes no difference.

#include "races/checker.h"

#include <string.h>

enum {
    MOST_BLOCKS = 4,
    MOST_LINES = 8,        // of suspects, that are tried one by one
    MOST_EVENTS = 1 << 21, // that are kept to find the first difference
    TURN = 1 << 16, // long, so that a few more instructions seldom change the order of the warps
};

// As floats these are about 21 and -26, which take no slow path. As integers they are far from
// zero.
static const uint32_t GARBAGE[] = {0x41a5b3c7, 0xc1d3a597};

/// An access, or an instruction that follows a branch or a change of warp or lanes.
typedef struct event {
    uint32_t insn;
    uint32_t before;         // the instruction that ran before this one
    uint32_t place, content; // hashes of its lanes and addresses, and of what it stored
} event;

typedef struct position {
    uint32_t warp, insn;
    uint64_t lanes;
} position;

typedef struct covered_byte {
    uint8_t *place;
    uint8_t value;
} covered_byte;

struct lw_garbage_trial {
    const bool *poisoned; // by instruction, or NULL
    uint32_t garbage;
    bool ignores_copies; // garbage that is only copied may be a structure's padding
    uint64_t effects;    // a hash of all that the blocks did, in any order
    bool is_cut_short;   // by a fault, or by the limit on instructions

    LW_VEC(uint8_t *) fresh_words; // of global memory, that hold garbage

    // In these warps, what this load reads is covered with garbage until the next instruction.
    uint64_t spoilt_warps;
    uint32_t spoilt_insn;
    LW_VEC(covered_byte) covered;

    lw_arena *arena; // for the events; NULL if they are not wanted
    LW_VEC(event) events;
    position last; // of the last instruction
};

bool lw_trial_poisons(const lw_garbage_trial *trial, uint32_t insn, uint32_t *garbage)
{
    *garbage = trial->garbage;
    return trial->poisoned && trial->poisoned[insn];
}

void lw_poison_fresh_word(lw_checker *c, const lw_coming_access *access, uint64_t offset)
{
    lw_garbage_trial *trial = c->trial;
    if (offset + sizeof trial->garbage > access->region->size)
        return;
    memcpy(access->region->bytes + offset, &trial->garbage, sizeof trial->garbage);
    LW_PUSH(&c->pass.arena, trial->fresh_words, access->region->bytes + offset);
    // An atomic stores what it makes of the word, even if nothing uses its result.
    trial->effects += access->opcode == LW_OP_ATOMIC;
}

static void add_event(lw_garbage_trial *trial, event e)
{
    if (trial->arena && trial->events.count < MOST_EVENTS)
        LW_PUSH(trial->arena, trial->events, e);
}

static uint64_t hash_stored(const lw_garbage_trial *trial, const lw_coming_access *access,
                            uint64_t lane)
{
    uint64_t hash = 0;
    uint32_t used = (uint32_t)lw_low_bits(access->part_bytes * 8);
    for (uint32_t i = 0; access->parts && i * access->part_bytes < access->bytes; i++) {
        uint32_t part = access->parts[i][lane] & used;
        hash = lw_scramble(hash + (trial->ignores_copies && part == trial->garbage ? 0 : part) + 1);
    }
    return hash;
}

static void cover(lw_checker *c, const lw_coming_access *access)
{
    LW_EACH_LANE (lane, access->lanes) {
        uint8_t *place = access->region->bytes + access->start + access->distances[lane];
        for (uint32_t i = 0; i < access->bytes; i++) {
            LW_PUSH(&c->scratch, c->trial->covered, (covered_byte){place + i, place[i]});
            place[i] = (uint8_t)(c->trial->garbage >> i % 4 * 8);
        }
    }
}

static void uncover(lw_garbage_trial *trial)
{
    while (trial->covered.count) {
        covered_byte byte = LW_POP(trial->covered);
        *byte.place = byte.value;
    }
}

void lw_trace_access(lw_checker *c, const lw_coming_access *access)
{
    lw_garbage_trial *trial = c->trial;
    uint64_t place = 0, content = 0;
    if (access->private_words)
        return;
    if (trial->spoilt_warps && access->insn == trial->spoilt_insn &&
        trial->spoilt_warps >> access->warp & 1)
        cover(c, access);
    LW_EACH_LANE (lane, access->lanes) {
        uint64_t own = lw_scramble(lw_location_key(access, (uint32_t)lane) +
                                   lw_scramble((uint64_t)access->warp * LW_WIDEST_WAVE + lane + 1));
        place += own;
        if (access->region->space != LW_SPACE_SHARED)
            content += lw_scramble(own + hash_stored(trial, access, lane));
    }
    trial->effects += place + content;
    // The lanes are kept apart from the addresses, since a predicate is a kind of branch.
    add_event(trial, (event){access->insn, access->insn, (uint32_t)lw_scramble(access->lanes), 0});
    add_event(trial, (event){access->insn, LW_NONE, (uint32_t)place, (uint32_t)content});
}

static bool ends_block(const lw_module *module, const lw_insn *insn)
{
    return insn->op_count &&
           lw_is_terminator(module->ops.items[insn->first_op + insn->op_count - 1].opcode);
}

static void trace_instruction(void *state, uint32_t warp, uint32_t insn, uint64_t lanes)
{
    const lw_checker *c = state;
    position *last = &c->trial->last;
    uncover(c->trial);
    if (warp != last->warp || lanes != last->lanes ||
        ends_block(c->module, &c->module->insns.items[last->insn]))
        add_event(c->trial, (event){insn, last->insn, (uint32_t)lw_scramble(lanes), warp});
    *last = (position){warp, insn, lanes};
}

typedef struct block_list {
    uint64_t items[MOST_BLOCKS];
    uint32_t count;
} block_list;

// Garbage in an address must not make a buffer grow, nor bring a block into the launch's sample.
static void run_trial(lw_checker *c, const block_list *blocks, lw_garbage_trial *trial)
{
    lw_dispatch dispatch = *c->dispatch;
    dispatch.memory_limit = 0;
    lw_observer observer = {.state = c,
                            .block = lw_enter_block,
                            .block_end = lw_end_block,
                            .instruction =
                                trial->arena || trial->spoilt_warps ? trace_instruction : NULL,
                            .before_access = lw_watch_access,
                            .async_access = lw_watch_async_access,
                            .absent_lane = lw_read_absent_lane};
    c->trial = trial;
    lw_begin_pass(c);
    lw_dry_run *run = lw_dry_run_open(&dispatch, &observer, &(lw_problem){.arena = &c->scratch});
    if (run) {
        lw_dry_run_set_turn(run, TURN);
        // Blocks that wait for each other have to start from the first.
        bool in_order = lw_dry_run_needs_order(run) && !dispatch.cooperative;
        uint64_t last = 0;
        for (uint32_t i = 0; i < blocks->count; i++)
            last = LW_MAX(last, blocks->items[i]);
        uint64_t count = in_order ? last + 1 : dispatch.cooperative ? 1 : blocks->count;
        for (uint64_t i = 0; i < count && !trial->is_cut_short; i++) {
            lw_block_length length;
            trial->is_cut_short =
                !lw_run_checked_block(c, run, in_order ? i : blocks->items[i], &length) ||
                length.truncated;
        }
        uncover(trial);
        lw_dry_run_close(run);
    }
    while (trial->fresh_words.count)
        memset(LW_POP(trial->fresh_words), 0, sizeof trial->garbage);
    lw_end_pass(c);
    c->trial = NULL;
}

// The garbage with which the blocks do something else than in `plain`, or 0. Runs that were both
// cut short cannot be compared, since they may have come to different places.
static uint32_t find_telling_garbage(lw_checker *c, const block_list *blocks,
                                     const lw_garbage_trial *plain, lw_garbage_trial kind)
{
    for (size_t i = 0; i < LW_COUNT(GARBAGE) && !plain->is_cut_short; i++) {
        lw_garbage_trial trial = kind;
        trial.garbage = GARBAGE[i];
        run_trial(c, blocks, &trial);
        if (trial.is_cut_short || trial.effects != plain->effects)
            return GARBAGE[i];
    }
    return 0;
}

bool lw_load_matters(lw_checker *c, uint64_t block, uint32_t insn, uint64_t warps)
{
    block_list blocks = {{block}, 1};
    lw_garbage_trial plain = {0}, spoilt = {.spoilt_warps = warps, .spoilt_insn = insn};
    run_trial(c, &blocks, &plain);
    return plain.is_cut_short || find_telling_garbage(c, &blocks, &plain, spoilt);
}

// An access whose lanes all fault sends no event, so a trace may simply end there.
static void name_use(const lw_garbage_trial *plain, const lw_garbage_trial *other,
                     lw_undefined_value *value)
{
    uint32_t i = 0;
    while (i < plain->events.count && i < other->events.count &&
           !memcmp(&plain->events.items[i], &other->events.items[i], sizeof(event)))
        i++;
    value->use_insn = value->origin.insn;
    if (i == plain->events.count)
        return;
    const event *a = &plain->events.items[i],
                *b = i < other->events.count ? &other->events.items[i] : NULL;
    bool faults = other->is_cut_short && other->events.count <= i + 2;
    value->use_insn = a->insn;
    if (b && a->before == LW_NONE) {
        value->use = a->place == b->place ? LW_USED_IN_STORE : LW_USED_IN_ADDRESS;
    } else if (faults && a->before == a->insn) {
        value->use = LW_USED_IN_ADDRESS;
    } else {
        value->use = LW_USED_IN_BRANCH;
        value->use_insn = b ? LW_MIN(a->before, b->before) : a->before;
    }
}

static void find_use(lw_checker *c, const block_list *blocks, lw_garbage_trial trial,
                     lw_undefined_value *value)
{
    lw_arena arena = {0};
    lw_garbage_trial plain = {.arena = &arena};
    trial.arena = &arena;
    run_trial(c, blocks, &plain);
    run_trial(c, blocks, &trial);
    name_use(&plain, &trial, value);
    lw_arena_free(&arena);
}

static bool on_same_line(const lw_module *module, uint32_t a, uint32_t b)
{
    lw_location x = lw_user_code_location(module, module->insns.items[a].location),
                y = lw_user_code_location(module, module->insns.items[b].location);
    return a == b || (x.line && x.line == y.line && x.file == y.file);
}

// A read that comes too early is reported as the race that it is.
static bool races(const lw_checker *c, uint32_t insn)
{
    for (uint32_t i = 0; i < c->result.races.count; i++) {
        const lw_race *race = &c->result.races.items[i];
        if (on_same_line(c->module, race->earlier.at.insn, insn) ||
            on_same_line(c->module, race->later.at.insn, insn))
            return true;
    }
    return false;
}

static void add_block(block_list *blocks, uint64_t block)
{
    for (uint32_t i = 0; i < blocks->count; i++)
        if (blocks->items[i] == block)
            return;
    if (blocks->count < MOST_BLOCKS)
        blocks->items[blocks->count++] = block;
}

// Tries the suspects on the line of one, and takes them out of `untried`.
static void try_line(lw_checker *c, const block_list *blocks, const lw_garbage_trial *plain,
                     const lw_suspect *first, bool *untried)
{
    bool *poisoned = LW_NEW(&c->scratch, bool, c->module->insns.count), all_partial = true;
    for (const lw_suspect *s = first; s < c->suspects.items + c->suspects.count; s++) {
        uint32_t insn = s->value.origin.insn;
        if (!untried[insn] || !on_same_line(c->module, insn, first->value.origin.insn))
            continue;
        poisoned[insn] = true;
        untried[insn] = false;
        all_partial &= s->is_partial;
    }
    lw_garbage_trial trial = {.poisoned = poisoned, .ignores_copies = all_partial};
    trial.garbage = find_telling_garbage(c, blocks, plain, trial);
    if (!trial.garbage)
        return;
    lw_undefined_value value = first->value;
    find_use(c, blocks, trial, &value);
    LW_PUSH(c->arena, c->result.undefined, value);
}

void lw_try_suspects(lw_checker *c)
{
    bool *untried = LW_NEW(&c->scratch, bool, c->module->insns.count);
    block_list blocks = {0};
    for (uint32_t i = 0; i < c->suspects.count; i++) {
        const lw_undefined_value *value = &c->suspects.items[i].value;
        untried[value->origin.insn] = !value->memory || !races(c, value->origin.insn);
        if (untried[value->origin.insn])
            add_block(&blocks, value->origin.block);
    }
    if (!blocks.count)
        return;
    lw_garbage_trial plain = {0};
    run_trial(c, &blocks, &plain);
    c->result.has_untried_values = plain.is_cut_short;
    if (!find_telling_garbage(c, &blocks, &plain, (lw_garbage_trial){.poisoned = untried}))
        return;
    for (uint32_t i = 0, lines = 0; i < c->suspects.count; i++) {
        if (!untried[c->suspects.items[i].value.origin.insn])
            continue;
        if (lines++ < MOST_LINES)
            try_line(c, &blocks, &plain, &c->suspects.items[i], untried);
        else
            c->result.has_untried_values = true;
    }
}
