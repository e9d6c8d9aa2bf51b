// A launch's first run shows which memory it uses. Before the second, that memory is hashed, and
// after it, whatever has changed is copied. Later launches that find the same hashes are replayed.
// A long launch that writes only memory which it does not read needs no second run, since on what
// its first has left, it would change nothing.
//
// The launches of a solver never repeat, so each failure to replay doubles the wait before the next
// recording.

#include "runtime/device/repeats.h"

#include <string.h>

enum {
    MOST_KINDS = 1 << 16,
    BYTES_PER_INSTRUCTION = 256, // with more memory for each warp instruction, running is as quick
    CHEAP_BYTES = 16,            // with no more than this for each, a hash is cheap enough to risk
};

/// The start of an allocation.
typedef struct span {
    uint64_t address, bytes;
    lw_key before;        // its hash before the recorded run
    const uint8_t *after; // its bytes after that run, or NULL if they did not change
    lw_key after_hash;
} span;

struct lw_repeat {
    lw_arena arena;     // holds the rest
    LW_VEC(span) spans; // all that the last run may have read or written
    enum {
        UNKNOWN,  // there are no spans
        EXPECTED, // the spans are known
        HASHED,   // they have been hashed, and the launch is running
        RECORDED,
    } stage;
    lw_executed outcome;
    uint64_t kept_bytes;
    uint64_t failures; // recordings in a row that were never replayed
    uint64_t wait;     // runs before the next recording
};

static lw_key add_bytes(lw_key key, const void *bytes, size_t size)
{
    return lw_key_add(key, (lw_bytes){size ? bytes : "", size});
}

lw_repeat *lw_find_repeat(lw_repeats *repeats, lw_key code, const lw_device_state *state)
{
    uint32_t sizes[] = {state->shared, state->cooperative, state->stack_limit};
    lw_key key = add_bytes(code, state->grid, sizeof state->grid);
    key = add_bytes(key, state->block, sizeof state->block);
    key = add_bytes(key, state->cluster, sizeof state->cluster);
    key = add_bytes(key, sizes, sizeof sizes);
    key = add_bytes(key, state->textures.items, state->textures.count * sizeof(lw_texture));
    for (uint32_t i = 0; i < state->parameters.count; i++)
        key = lw_key_add(key, state->parameters.items[i]);
    for (uint32_t i = 0; i < state->variables.count; i++)
        key = add_bytes(key, &state->memory.items[state->variables.items[i].allocation].address,
                        sizeof(uint64_t));
    repeats->ids.arena = &repeats->arena;
    uint32_t id = repeats->all.count < MOST_KINDS
                      ? lw_map_intern(&repeats->ids, &key, sizeof key, repeats->all.count)
                      : lw_map_get(&repeats->ids, &key, sizeof key);
    if (id == repeats->all.count)
        LW_PUSH(&repeats->arena, repeats->all, LW_NEW(&repeats->arena, lw_repeat, 1));
    return id == LW_NONE ? NULL : repeats->all.items[id];
}

// NULL if the program has freed it.
static uint8_t *bytes_of(const lw_device_state *state, const span *s)
{
    uint32_t id = lw_find_allocation(state, s->address, 0);
    const lw_allocation *a = id == LW_NONE ? NULL : &state->memory.items[id];
    return a && a->address == s->address && a->size >= s->bytes ? a->bytes : NULL;
}

static lw_known_hash *find_known(lw_repeats *repeats, uint64_t address)
{
    for (uint32_t i = 0; i < repeats->known_count; i++)
        if (repeats->known[i].address == address)
            return &repeats->known[i];
    return NULL;
}

// An allocation has one entry at most, so a write leaves no stale one.
static void remember_hash(lw_repeats *repeats, const span *s, lw_key hash)
{
    lw_known_hash *known = find_known(repeats, s->address);
    if (!known && s->address - repeats->device_base < repeats->device_bytes &&
        repeats->known_count < LW_COUNT(repeats->known))
        known = &repeats->known[repeats->known_count++];
    if (known)
        *known = (lw_known_hash){s->address, s->bytes, hash};
}

static bool is_as_before(lw_repeats *repeats, const lw_device_state *state, const span *s)
{
    const lw_known_hash *known = find_known(repeats, s->address);
    if (known && known->bytes == s->bytes)
        return lw_keys_equal(known->hash, s->before);
    const uint8_t *bytes = bytes_of(state, s);
    if (!bytes)
        return false;
    lw_key hash = add_bytes((lw_key){0}, bytes, s->bytes);
    remember_hash(repeats, s, hash);
    return lw_keys_equal(hash, s->before);
}

static void forget(lw_repeats *repeats, lw_repeat *r)
{
    repeats->kept_bytes -= r->kept_bytes;
    lw_arena_free(&r->arena);
    *r = (lw_repeat){.failures = r->failures, .wait = r->wait};
}

static void give_up(lw_repeats *repeats, lw_repeat *r)
{
    forget(repeats, r);
    r->wait = (UINT64_C(1) << LW_MIN(r->failures, 32)) - 1;
    r->failures++;
}

static bool hash_spans(lw_repeat *r, const lw_device_state *state)
{
    for (span *s = r->spans.items; s < r->spans.items + r->spans.count; s++) {
        if (!bytes_of(state, s))
            return false;
        s->before = add_bytes((lw_key){0}, bytes_of(state, s), s->bytes);
    }
    return true;
}

const lw_executed *lw_replay_launch(lw_repeats *repeats, lw_repeat *r, const lw_device_state *state)
{
    if (r->stage != RECORDED) {
        r->stage = r->stage != UNKNOWN && hash_spans(r, state) ? HASHED : UNKNOWN;
        return NULL;
    }
    for (uint32_t i = 0; i < r->spans.count; i++) {
        if (!is_as_before(repeats, state, &r->spans.items[i])) {
            give_up(repeats, r);
            return NULL;
        }
    }
    for (const span *s = r->spans.items; s < r->spans.items + r->spans.count; s++) {
        if (s->after) {
            memcpy(bytes_of(state, s), s->after, s->bytes);
            remember_hash(repeats, s, s->after_hash);
        }
    }
    r->failures = 0;
    return &r->outcome;
}

static bool is_covered(const lw_repeat *r, lw_reach reach)
{
    for (const span *s = r->spans.items; s < r->spans.items + r->spans.count; s++)
        if (s->address == reach.address && s->bytes >= reach.bytes)
            return true;
    return false;
}

// A cooperative launch has a workspace for its barrier, which is made anew for each run.
static bool is_lasting(const lw_device_state *state, lw_reach reach)
{
    return lw_find_allocation(state, reach.address, 0) != LW_NONE;
}

static void add_span(lw_repeat *r, lw_reach reach)
{
    if (!is_covered(r, reach))
        LW_PUSH(&r->arena, r->spans, (span){.address = reach.address, .bytes = reach.bytes});
}

static void add_allocation(lw_repeat *r, const lw_device_state *state, uint32_t id)
{
    if (id != LW_NONE)
        add_span(r, (lw_reach){state->memory.items[id].address, state->memory.items[id].size});
}

// An outcome does not say which constants and textures were read, so all of them count. Returns the
// bytes for each warp instruction.
static uint64_t expect_spans(lw_repeat *r, const lw_device_state *state, const lw_executed *outcome,
                             uint32_t insns)
{
    for (uint32_t i = 0; i < state->variables.count; i++)
        add_allocation(r, state, state->variables.items[i].allocation);
    for (uint32_t i = 0; i < state->textures.count; i++)
        add_allocation(r, state, lw_find_allocation(state, state->textures.items[i].address, 0));
    for (uint32_t i = 0; i < outcome->reached.count; i++)
        if (is_lasting(state, outcome->reached.items[i]))
            add_span(r, outcome->reached.items[i]);
    uint64_t bytes = 0, instructions = 0;
    for (uint32_t i = 0; i < r->spans.count; i++)
        bytes += r->spans.items[i].bytes;
    for (uint32_t i = 0; i < insns; i++)
        instructions += outcome->counts[i].of[LW_COUNT_WARP_INSTRUCTIONS];
    return bytes / LW_MAX(instructions, 1);
}

// An instruction that used memory in some other way than by plain loads or stores may do both.
static bool reads_what_it_writes(const lw_device_state *state, const lw_executed *outcome,
                                 uint32_t insns)
{
    uint64_t read = 0, written = 0;
    for (uint32_t i = 0; i < state->variables.count; i++)
        read |= UINT64_C(1) << state->variables.items[i].allocation % 64;
    for (uint32_t i = 0; i < insns; i++) {
        const uint64_t *n = outcome->counts[i].of;
        bool stores = n[LW_COUNT_GLOBAL_STORES], loads = n[LW_COUNT_GLOBAL_LOADS] ||
                                                         n[LW_COUNT_CONSTANT_LOADS] ||
                                                         n[LW_COUNT_IMAGE_REQUESTS];
        read |= stores && !loads ? 0 : outcome->touched[i];
        written |= loads && !stores ? 0 : outcome->touched[i];
    }
    return read & written;
}

static void keep_outcome(lw_repeats *repeats, lw_repeat *r, const lw_executed *outcome,
                         uint32_t insns, uint64_t size)
{
    r->outcome.counts = lw_copy(&r->arena, outcome->counts, insns, sizeof(lw_counts));
    for (uint32_t i = 0; i < outcome->reached.count; i++)
        LW_PUSH(&r->arena, r->outcome.reached, outcome->reached.items[i]);
    repeats->kept_bytes += r->kept_bytes = size;
    r->stage = RECORDED;
}

// Returns false if the run used memory that was not hashed, or its writes take too much room.
static bool keep_run(lw_repeats *repeats, lw_repeat *r, const lw_device_state *state,
                     const lw_executed *outcome, uint32_t insns, uint64_t room)
{
    for (uint32_t i = 0; i < outcome->reached.count; i++)
        if (is_lasting(state, outcome->reached.items[i]) &&
            !is_covered(r, outcome->reached.items[i]))
            return false;
    uint64_t size = insns * sizeof(lw_counts);
    for (span *s = r->spans.items; s < r->spans.items + r->spans.count; s++) {
        s->after_hash = add_bytes((lw_key){0}, bytes_of(state, s), s->bytes);
        if (lw_keys_equal(s->after_hash, s->before))
            continue;
        if (repeats->kept_bytes + (size += s->bytes) > room)
            return false;
        s->after = lw_copy(&r->arena, bytes_of(state, s), s->bytes, 1);
    }
    if (repeats->kept_bytes + size > room)
        return false;
    keep_outcome(repeats, r, outcome, insns, size);
    return true;
}

void lw_record_launch(lw_repeats *repeats, lw_repeat *r, const lw_device_state *state,
                      const lw_executed *outcome, uint32_t insns, uint64_t room)
{
    if (r->stage == HASHED) {
        if (!outcome->printed.size && keep_run(repeats, r, state, outcome, insns, room))
            return;
        give_up(repeats, r);
    }
    forget(repeats, r);
    if (r->wait) {
        r->wait--;
        return;
    }
    uint64_t bytes = expect_spans(r, state, outcome, insns), size = insns * sizeof(lw_counts);
    r->stage = bytes <= BYTES_PER_INSTRUCTION ? EXPECTED : UNKNOWN;
    if (bytes <= CHEAP_BYTES && !r->failures && !outcome->printed.size &&
        repeats->kept_bytes + size <= room && !reads_what_it_writes(state, outcome, insns) &&
        hash_spans(r, state))
        keep_outcome(repeats, r, outcome, insns, size);
}

void lw_forget_hashes(lw_repeats *repeats)
{
    repeats->known_count = 0;
}

void lw_forget_repeats(lw_repeats *repeats)
{
    for (uint32_t i = 0; i < repeats->all.count; i++)
        lw_arena_free(&repeats->all.items[i]->arena);
    lw_arena_free(&repeats->arena);
    *repeats =
        (lw_repeats){.device_base = repeats->device_base, .device_bytes = repeats->device_bytes};
}
