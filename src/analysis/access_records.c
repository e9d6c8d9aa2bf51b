// Counts the sectors or the bank conflicts of each access from the offsets between its lanes.
//
// Accesses with the same pattern across lanes, in one iteration of a loop, are counted together as
// one "record": the bytes that each lane uses of its own element. So reading `p[id].x`, then `.y`,
// then `.z` wastes nothing. A loop that compilers unroll counts as one iteration, so
// `for (k < 4) p[4 * id + k]` is one record too.
//
// Machine code is unrolled already. There, the copies of one line that step through a lane's own
// data are separate iterations, and each is counted alone.
//
// Accesses whose unknown uniform offsets differ can fall in one record. That can hide a finding
// but cannot make a false one.

#include "analysis/access_records.h"

#include "analysis/array_bounds.h"
#include "analysis/forms.h"
#include "analysis/pointers.h"
#include "analysis/run_time_sizes.h"
#include "base/integer.h"
#include "gpu/lds.h"

enum {
    SURELY_UNROLLED = 8,     // compilers unroll a loop of this many trips without being asked
    MOST_POINTS = 256,       // iteration points that are evaluated for one access
    SAMPLED_ITERATIONS = 12, // iterations that are evaluated of a loop that is not unrolled
    MOST_PIECES = 1024,      // a record with more pieces than this is not counted
};

// Larger offsets are not counted, so that sums of them cannot overflow.
static const int64_t FARTHEST = INT64_C(1) << 48;

typedef struct record {
    LW_VEC(lw_extent) pieces; // the ranges of bytes that lane 0 accesses
    bool sorted;
} record;

// One access at one iteration point. Its ids are indices into the finder's arrays.
typedef struct sample {
    uint32_t footprint;
    uint32_t record;       // its record in the innermost loop that is not unrolled
    uint32_t outer_record; // its record in the loop around that, or LW_NONE
    uint32_t mask;         // the active lanes
    lw_form form;          // the byte offset
    lw_extent piece;       // the bytes that lane 0 accesses
} sample;

typedef struct footprint_finder {
    lw_arena *arena;
    lw_facts *facts;
    lw_scenario *scenario;
    const lw_processor *processor; // for AMD's code, or NULL
    uint32_t group;                // the id of the group to evaluate, or LW_NONE for any group
    lw_footprints footprints;
    LW_VEC(record) records;
    LW_VEC(sample) samples;
    LW_VEC(lw_mask) masks;
    lw_map record_ids, mask_ids, layout_ids;
    lw_ids patterns; // by table: the cached result of pattern_of, or LW_NONE
    lw_map
        copy_ids;  // from the line, opcode, buffer and loop of an access to an index into `copies`
    lw_ids copies; // how many accesses in machine code share each of those keys
} footprint_finder;

static bool is_unrolled(const lw_facts *facts, uint32_t loop)
{
    uint32_t flags = lw_block_at(facts->ssa, facts->ssa->loops.items[loop].header)->flags,
             trips = facts->counted[loop].trips;
    return trips && !(flags & LW_DONT_UNROLL) && !lw_is_machine_code(facts->ssa) &&
           trips <= (flags & LW_UNROLL ? LW_ITERATIONS_KEPT : SURELY_UNROLLED);
}

static uint32_t iterations_seen(const lw_facts *facts, uint32_t loop)
{
    return is_unrolled(facts, loop) ? facts->counted[loop].trips
                                    : LW_MIN(facts->counted[loop].trips, SAMPLED_ITERATIONS);
}

static lw_iteration_point first_point(const footprint_finder *s, uint32_t block)
{
    const lw_ssa *ssa = s->facts->ssa;
    lw_iteration_point m = {
        .facts = s->facts, .scenario = s->scenario, .block = block, .group = s->group};
    uint32_t points = 1;
    for (uint32_t loop = lw_block_at(ssa, block)->loop; loop && m.loop_count < LW_MOST_FIXED_LOOPS;
         loop = ssa->loops.items[loop].parent) {
        uint32_t seen = iterations_seen(s->facts, loop);
        if (!seen || points * seen > MOST_POINTS)
            continue;
        points *= seen;
        m.loops[m.loop_count++] = loop;
    }
    return m;
}

// Moves to the next point, or returns false after the last. If the pattern changes between
// iterations, more of the innermost loop's iterations are visited.
static bool next_point(lw_iteration_point *m, bool varies)
{
    for (uint32_t i = 0; i < m->loop_count; i++) {
        uint32_t seen = iterations_seen(m->facts, m->loops[i]);
        if (varies && !i)
            seen = LW_MIN(m->facts->counted[m->loops[i]].trips, LW_ITERATIONS_KEPT);
        if (++m->iterations[i] < seen)
            return true;
        m->iterations[i] = 0;
    }
    return false;
}

static uint32_t rolled_loop(const lw_facts *facts, uint32_t loop)
{
    while (loop && is_unrolled(facts, loop))
        loop = facts->ssa->loops.items[loop].parent;
    return loop;
}

// The table with each warp moved to start at 0: two accesses that differ by one offset for each
// warp are still to the same records.
static uint32_t pattern_of(footprint_finder *s, uint32_t table)
{
    lw_lanes *lanes = &s->scenario->lanes;
    while (s->patterns.count <= table)
        LW_PUSH(s->arena, s->patterns, LW_NONE);
    if (s->patterns.items[table] == LW_NONE) {
        const int64_t *offsets = lanes->tables.items[table].values;
        int64_t values[LW_MOST_LANES];
        for (uint32_t i = 0; i < lanes->count; i++)
            values[i] = offsets[i] - offsets[i - i % LW_WARP_LANES];
        s->patterns.items[table] = lw_form_from(lanes, values, 64, 0).table;
    }
    return s->patterns.items[table];
}

// The record that an access is part of during one iteration of `loop`.
static uint32_t record_of(footprint_finder *s, const lw_iteration_point *m, uint32_t access,
                          uint32_t buffer, uint32_t table, uint32_t loop)
{
    const lw_ssa *ssa = s->facts->ssa;
    uint32_t key[] = {lw_node_at(ssa, access)->opcode, buffer, pattern_of(s, table), loop, 0};
    for (uint32_t i = 0; i < m->loop_count; i++)
        if (m->loops[i] == loop)
            key[4] = m->iterations[i];
    uint32_t id = lw_map_intern(&s->record_ids, key, sizeof key, s->records.count);
    if (id == s->records.count)
        LW_PUSH(s->arena, s->records, (record){0});
    return id;
}

static void add_to_record(footprint_finder *s, uint32_t id, lw_extent piece)
{
    record *r = &s->records.items[id];
    for (uint32_t i = 0; i < r->pieces.count; i++)
        if (r->pieces.items[i].start == piece.start && r->pieces.items[i].size == piece.size)
            return;
    if (r->pieces.count <= MOST_PIECES)
        LW_PUSH(s->arena, r->pieces, piece);
}

static void add_piece(footprint_finder *s, sample one, int64_t start, uint32_t size)
{
    one.piece = (lw_extent){one.form.base + start, size};
    LW_PUSH(s->arena, s->samples, one);
    add_to_record(s, one.record, one.piece);
    if (one.outer_record != LW_NONE)
        add_to_record(s, one.outer_record, one.piece);
}

// The bytes that each lane moves in a STORE, or in a LOAD of machine code.
static void add_pieces(footprint_finder *s, sample one, uint32_t access)
{
    const lw_ssa *ssa = s->facts->ssa;
    const lw_node *n = lw_node_at(ssa, access);
    if (n->opcode != LW_OP_LOAD || lw_is_machine_code(ssa)) {
        add_piece(s, one, 0, lw_access_bytes(ssa, access));
        return;
    }
    uint32_t start = 0, size = n->width ? lw_width_bytes(n->width) : 0;
    for (uint32_t part = access + 1;
         part < ssa->nodes.count && lw_node_at(ssa, part)->opcode == LW_OP_PART; part++) {
        uint32_t byte = 0;
        lw_node_load(ssa, part, &byte);
        if (size && byte != start + size) {
            add_piece(s, one, start, size);
            size = 0;
        }
        start = size ? start : byte;
        size += lw_width_bytes(lw_node_at(ssa, part)->width);
    }
    add_piece(s, one, start, size);
}

static bool within_reach(const lw_lanes *lanes, const lw_form *form)
{
    bool near = form->base > -FARTHEST && form->base < FARTHEST;
    for (uint32_t lane = 0; near && lane < lanes->count; lane++)
        near =
            lw_form_at(lanes, form, lane) > -FARTHEST && lw_form_at(lanes, form, lane) < FARTHEST;
    return near;
}

// The place that the unrolled copies of an access share, which is empty if the source is unknown.
static lw_location place_in_source(const lw_ssa *ssa, uint32_t access)
{
    return ssa->module->flags & LW_LINES_ARE_CODE ? (lw_location){0}
                                                  : lw_node_location(ssa, access);
}

// How many accesses in machine code have this one's line, kind, buffer and loop.
static uint32_t *copies_of(footprint_finder *s, uint32_t access, uint32_t buffer)
{
    const lw_ssa *ssa = s->facts->ssa;
    const lw_node *n = lw_node_at(ssa, access);
    lw_location at = place_in_source(ssa, access);
    uint32_t key[] = {at.file, at.line, n->opcode, buffer, lw_block_at(ssa, n->block)->loop};
    uint32_t id = lw_map_intern(&s->copy_ids, key, sizeof key, s->copies.count);
    if (id == s->copies.count)
        LW_PUSH(s->arena, s->copies, 0);
    return &s->copies.items[id];
}

// The distance from the first lane to the nearest that has another address.
static uint64_t lane_distance(const lw_lanes *lanes, uint32_t table)
{
    uint64_t apart = 0;
    for (uint32_t lane = 1; lane < LW_MIN(lanes->count, LW_WARP_LANES); lane++) {
        uint64_t distance = lw_magnitude(lanes->tables.items[table].values[lane]);
        apart = distance && (!apart || distance < apart) ? distance : apart;
    }
    return apart;
}

// Whether the access is one of several unrolled copies that step through each lane's own data, with
// the lanes more than a sector apart. Either the loop around the copies goes on to the next bytes,
// or there are so many copies that a shader would have kept the loop.
static bool is_unrolled_walk(footprint_finder *s, const lw_footprint *footprint,
                             const lw_form *form)
{
    const lw_ssa *ssa = s->facts->ssa;
    uint64_t apart = lane_distance(&s->scenario->lanes, form->table);
    int64_t step = 0;
    if (apart <= LW_SECTOR_BYTES || lw_node_space(ssa, footprint->access) == LW_SPACE_SHARED)
        return false;
    uint32_t copies = *copies_of(s, footprint->access, footprint->buffer);
    return (copies > SURELY_UNROLLED && place_in_source(ssa, footprint->access).line) ||
           (copies > 1 && lw_address_step(ssa, footprint->access, &step) && step &&
            lw_magnitude(step) < apart);
}

// Whether an access of machine code, with its unrolled copies, covers all the bytes that its loop
// moves it by. Lanes that shared a run would each skip the elements of the others.
static bool walks_own_run(footprint_finder *s, const lw_footprint *footprint)
{
    const lw_ssa *ssa = s->facts->ssa;
    uint32_t access = footprint->access;
    int64_t step = 0;
    return lw_is_machine_code(ssa) && lw_node_space(ssa, access) != LW_SPACE_SHARED &&
           lw_address_step(ssa, access, &step) && step &&
           lw_magnitude(step) <=
               (uint64_t)*copies_of(s, access, footprint->buffer) * lw_access_bytes(ssa, access) &&
           lw_starts_at_own_data(s->facts, lw_sources(ssa, access)[1]);
}

static lw_mask lanes_of(const lw_iteration_point *m, uint32_t access)
{
    lw_mask mask = lw_lanes_at_point(m);
    uint32_t addressing = lw_is_machine_code(m->facts->ssa)
                              ? lw_node_op(m->facts->ssa, access)->access.address_lanes
                              : 0;
    for (uint32_t lane = 0; addressing && lane < m->scenario->lanes.count; lane++)
        if (lane % LW_WARP_LANES >= addressing)
            lw_mask_remove(&mask, lane);
    return mask;
}

static void sample_access(footprint_finder *s, uint32_t id)
{
    lw_footprint *footprint = &s->footprints.items[id];
    const lw_ssa *ssa = s->facts->ssa;
    uint32_t access = footprint->access, offset = lw_sources(ssa, access)[1], table = LW_NONE;
    lw_iteration_point m = first_point(s, lw_node_at(ssa, access)->block);
    do {
        sample one = {.footprint = id};
        if (!lw_form_at_point(&m, offset, &one.form)) {
            uint32_t factor = one.form.scaled_by;
            if (factor != LW_NONE &&
                lw_verdict_at(s->facts, factor, m.block, LW_WAVE) == LW_UNIFORM)
                footprint->scaled_by = factor;
            footprint->walks_own_run = walks_own_run(s, footprint);
            footprint->bytes = footprint->walks_own_run ? lw_access_bytes(ssa, access) : 0;
            return;
        }
        if (lw_node_at(ssa, offset)->width > 32 && !within_reach(&s->scenario->lanes, &one.form))
            return;
        footprint->varies |= table != LW_NONE && table != one.form.table;
        footprint->uses_assumed_size |= s->facts->shape_assumed && one.form.uses_spec_default;
        table = one.form.table;
        if (s->scenario->lanes.large_sizes)
            footprint->scaled_by = one.form.scaled_by;
        lw_mask mask = lanes_of(&m, access);
        if (lw_node_space(ssa, access) == LW_SPACE_SHARED)
            lw_keep_lanes_in_bounds(&m, access, &one.form, &mask);
        one.mask = lw_map_intern(&s->mask_ids, &mask, sizeof mask, s->masks.count);
        if (one.mask == s->masks.count)
            LW_PUSH(s->arena, s->masks, mask);
        uint32_t loop = rolled_loop(s->facts, lw_block_at(ssa, m.block)->loop);
        uint32_t buffer = footprint->buffer;
        if (lw_is_machine_code(ssa) && is_unrolled_walk(s, footprint, &one.form)) {
            footprint->is_unrolled_step = true;
            buffer = LW_NONE - 1 - access;
        }
        one.record = record_of(s, &m, access, buffer, table, loop);
        // A header that is read before a loop over the rest of its record wastes nothing.
        bool nested = loop && lw_node_space(ssa, access) != LW_SPACE_SHARED;
        one.outer_record = nested ? record_of(s, &m, access, footprint->buffer, table,
                                              rolled_loop(s->facts, ssa->loops.items[loop].parent))
                                  : LW_NONE;
        add_pieces(s, one, access);
    } while (next_point(&m, footprint->varies && lw_node_space(ssa, access) == LW_SPACE_SHARED));
}

// Sorts a record's pieces and joins those that touch.
static const record *sorted_record(footprint_finder *s, uint32_t id)
{
    record *r = &s->records.items[id];
    if (r->sorted || r->pieces.count > MOST_PIECES)
        return r;
    lw_sort_extents(r->pieces.items, r->pieces.count);
    uint32_t kept = 1;
    for (uint32_t i = 1; i < r->pieces.count; i++) {
        lw_extent *last = &r->pieces.items[kept - 1], next = r->pieces.items[i];
        if (next.start <= last->start + last->size)
            last->size = (uint32_t)LW_MAX(last->size, next.start + next.size - last->start);
        else
            r->pieces.items[kept++] = next;
    }
    r->pieces.count = kept;
    r->sorted = true;
    return r;
}

// The lanes that are counted together: a whole wave in AMD's code, and otherwise at most a warp.
static uint32_t lanes_together(const footprint_finder *s)
{
    return LW_MIN(s->scenario->lanes.wave, s->processor ? LW_AMD_MOST_LANES : LW_WARP_LANES);
}

// Fills in the offsets of one warp's lanes from its first, and returns those that are active.
static uint64_t warp_at(const footprint_finder *s, const sample *one, uint32_t first,
                        int64_t offsets[LW_AMD_MOST_LANES])
{
    const lw_lanes *lanes = &s->scenario->lanes;
    const int64_t *table = lanes->tables.items[one->form.table].values;
    uint64_t active = 0;
    for (uint32_t i = 0; i < LW_AMD_MOST_LANES; i++) {
        bool there = i < lanes_together(s) && first + i < lanes->count &&
                     lw_mask_has(&s->masks.items[one->mask], first + i);
        offsets[i] = there ? table[first + i] : 0;
        active |= there ? UINT64_C(1) << i : 0;
    }
    return active;
}

// Lanes that are not active may lie between those that are.
static int64_t common_stride(const int64_t offsets[LW_AMD_MOST_LANES], uint64_t active)
{
    int64_t stride = 0;
    for (int64_t last = -1, seen = 0; active; active &= active - 1) {
        int64_t lane = __builtin_ctzll(active);
        if (last >= 0 && !seen++)
            stride = (offsets[lane] - offsets[last]) / (lane - last);
        if (last >= 0 && offsets[lane] - offsets[last] != stride * (lane - last))
            return 0;
        last = lane;
    }
    return stride;
}

static lw_footprint count_sectors(lw_arena *scratch, const lw_processor *processor, const record *r,
                                  const int64_t *offsets, uint64_t active)
{
    lw_footprint result = {0};
    lw_extent *extents =
        LW_NEW(scratch, lw_extent, (size_t)r->pieces.count * (size_t)__builtin_popcountll(active));
    size_t count = 0;
    for (uint32_t k = 0; k < r->pieces.count; k++) {
        result.bytes += r->pieces.items[k].size;
        // Where the record starts in a sector is not known, so take the best case.
        for (uint32_t i = 0; i < LW_AMD_MOST_LANES; i++)
            if (active >> i & 1)
                extents[count++] =
                    (lw_extent){offsets[i] + r->pieces.items[k].start - r->pieces.items[0].start,
                                r->pieces.items[k].size};
    }
    result.sectors = lw_count_sectors(extents, count);
    if (processor)
        result.lines = lw_count_cache_lines(extents, count, lw_cache_line_of(processor));
    return result;
}

// The widest aligned access that a compiler can make of the record around a piece.
static uint32_t access_width(const footprint_finder *s, const sample *one, const record *r)
{
    if (lw_is_machine_code(s->facts->ssa))
        return LW_MIN(one->piece.size, LW_WIDEST_ACCESS);
    uint64_t divisor = s->scenario->lanes.tables.items[one->form.table].divisor;
    uint32_t run = one->piece.size;
    for (uint32_t k = 0; k < r->pieces.count; k++)
        if (one->piece.start >= r->pieces.items[k].start &&
            one->piece.start < r->pieces.items[k].start + r->pieces.items[k].size)
            run = r->pieces.items[k].size;
    uint32_t width = LW_WIDEST_ACCESS;
    // Three words in a slot of four are read as all four.
    while (width > 1 && (divisor % width || run * 4 < width * 3))
        width /= 2;
    return width;
}

bool lw_is_worse_footprint(const lw_footprint *a, const lw_footprint *b)
{
    return !b->proven || a->wavefronts.ways > b->wavefronts.ways ||
           (uint64_t)a->sectors.touched * b->sectors.ideal >
               (uint64_t)b->sectors.touched * a->sectors.ideal;
}

// Whether it is a load that the hardware may serve in other groups of lanes than a store.
static bool is_plain_load(const footprint_finder *s, const sample *one)
{
    const lw_op *op = lw_node_op(s->facts->ssa, s->footprints.items[one->footprint].access);
    return lw_is_machine_code(s->facts->ssa) && op->opcode == LW_OP_LOAD &&
           !op->access.address_lanes;
}

// The footprint of the worst warp of a sample.
static lw_footprint judge(footprint_finder *s, const sample *one, const record *r, uint32_t width)
{
    const lw_lanes *lanes = &s->scenario->lanes;
    lw_arena scratch = {0};
    lw_footprint worst = {0};
    int64_t offsets[LW_AMD_MOST_LANES];
    for (uint32_t first = 0; first < lanes->count; first += lanes_together(s)) {
        uint64_t active = warp_at(s, one, first, offsets);
        if (!active)
            continue;
        lw_footprint warp = {.bytes = width};
        if (!width)
            warp = count_sectors(&scratch, s->processor, r, offsets, active);
        else if (s->processor)
            warp.wavefronts =
                lw_count_lds_passes(s->processor, offsets, active, width, is_plain_load(s, one));
        else if (is_plain_load(s, one))
            warp.wavefronts = lw_count_load_wavefronts(offsets, (uint32_t)active, width);
        else
            warp.wavefronts = lw_count_wavefronts(offsets, (uint32_t)active, width);
        warp.proven = true;
        // Half of a wave of 64 tells the stride, and the other half may be the group's next row.
        warp.stride = common_stride(offsets, active & UINT32_MAX ? active & UINT32_MAX : active);
        if (lw_is_worse_footprint(&warp, &worst))
            worst = warp;
    }
    lw_arena_free(&scratch);
    return worst;
}

// The pieces that can share a lane's sectors with the sample's own. The rest are other elements.
static record nearby(const footprint_finder *s, const sample *one, record r)
{
    int64_t reach =
        (int64_t)LW_MAX(lane_distance(&s->scenario->lanes, one->form.table), LW_SECTOR_BYTES);
    while (r.pieces.count > 1 && r.pieces.items[0].start + r.pieces.items[0].size <=
                                     one->piece.start - reach + one->piece.size) {
        r.pieces.items++;
        r.pieces.count--;
    }
    while (r.pieces.count > 1 && LW_LAST(r.pieces).start >= one->piece.start + reach)
        r.pieces.count--;
    return r;
}

// An id that is the same for records whose pieces have the same sizes and spacing.
static uint32_t layout_of(footprint_finder *s, const record *r)
{
    int64_t key[2 * 8] = {0};
    if (r->pieces.count > LW_COUNT(key) / 2)
        return lw_map_intern(&s->layout_ids, r, offsetof(record, pieces.capacity),
                             s->layout_ids.count);
    for (size_t i = 0; i < r->pieces.count; i++) {
        key[2 * i] = r->pieces.items[i].start - r->pieces.items[0].start;
        key[2 * i + 1] = r->pieces.items[i].size;
    }
    return lw_map_intern(&s->layout_ids, key, 2 * sizeof *key * r->pieces.count,
                         s->layout_ids.count);
}

static void judge_samples(footprint_finder *s, lw_space space)
{
    lw_footprints verdicts = {0};
    lw_map verdict_ids = {.arena = s->arena};
    for (uint32_t i = 0; i < s->samples.count; i++) {
        const sample *one = &s->samples.items[i];
        record own = *sorted_record(s, one->record), *r = &own;
        if (!r->sorted)
            continue;
        if (lw_is_machine_code(s->facts->ssa) && space == LW_SPACE_GLOBAL)
            own = nearby(s, one, own);
        uint32_t width = space == LW_SPACE_SHARED ? access_width(s, one, r) : 0;
        uint32_t key[] = {one->form.table, width ? 0 : layout_of(s, r), one->mask, width,
                          is_plain_load(s, one)};
        uint32_t id = lw_map_intern(&verdict_ids, key, sizeof key, verdicts.count);
        if (id >= verdicts.count)
            LW_PUSH(s->arena, verdicts, judge(s, one, r, width));
        lw_footprint *footprint = &s->footprints.items[one->footprint],
                     verdict = verdicts.items[id];
        if (!width && lw_is_machine_code(s->facts->ssa) && !s->processor &&
            lw_magnitude(verdict.stride) >= LW_SECTOR_BYTES &&
            !lw_is_uncoalesced(verdict.sectors)) {
            lw_extent piece = one->piece;
            verdict.alone = judge(s, one, &(record){{&piece, 1, 1}, true}, 0).sectors;
        }
        verdict.access = footprint->access;
        verdict.buffer = footprint->buffer;
        verdict.is_unrolled_step = footprint->is_unrolled_step;
        verdict.varies = footprint->varies;
        verdict.uses_assumed_size = footprint->uses_assumed_size;
        verdict.scaled_by = s->scenario->lanes.large_sizes ? footprint->scaled_by : LW_NONE;
        if (verdict.proven && lw_is_worse_footprint(&verdict, footprint))
            *footprint = verdict;
    }
}

lw_footprints lw_count_footprints(lw_arena *arena, lw_facts *facts, lw_scenario *scenario,
                                  uint32_t group, lw_space space, lw_footprints accesses)
{
    const lw_ssa *ssa = facts->ssa;
    lw_map empty = {.arena = arena};
    footprint_finder s = {.arena = arena,
                          .facts = facts,
                          .scenario = scenario,
                          .processor = lw_processor_named(ssa->module->processor),
                          .group = group,
                          .footprints = accesses,
                          .record_ids = empty,
                          .mask_ids = empty,
                          .copy_ids = empty,
                          .layout_ids = empty};
    s.footprints.items = lw_copy(arena, accesses.items, accesses.count, sizeof *accesses.items);
    for (uint32_t i = 0; i < accesses.count && lw_is_machine_code(ssa) && space == LW_SPACE_GLOBAL;
         i++)
        ++*copies_of(&s, accesses.items[i].access, accesses.items[i].buffer);
    for (uint32_t i = 0; i < accesses.count; i++) {
        uint32_t access = accesses.items[i].access, handle = lw_sources(ssa, access)[0];
        if (lw_verdict_at(facts, handle, lw_node_at(ssa, access)->block, LW_WAVE) == LW_UNIFORM ||
            lw_node_at(ssa, handle)->opcode == LW_OP_UNDEF)
            sample_access(&s, i);
    }
    judge_samples(&s, space);
    return s.footprints;
}
