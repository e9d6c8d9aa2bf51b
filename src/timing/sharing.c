// Measures how much of a block's traffic is its own, and how much other blocks have brought into
// L2; and how unevenly the launch's atomics fall on L2's lines and slices.
//
// The first few waves of blocks run in order, each only for a while. A sector that a block touches
// is in L2 if a block of the same wave touched it, or an earlier one did and less than L2's
// capacity has come in since. The later half of these blocks represent the rest of the grid. What
// comes after the part that ran, such as a matrix product's epilogue, is judged from one whole
// block.

#include "timing/model.h"

#include "base/integer.h"
#include "gpu/memory.h"

enum {
    INSTRUCTION_BUDGET = 12000000, // instructions that all the blocks together may run
    ACCESS_COST = 12,              // an access counts as this many instructions
    COPIED_LINE_COST = 4,
    LEAST_WAVES = 3,
    SHORTEST_RUN = 4000, // instructions that every block may run
    LINE_SAMPLING = 4,   // above MANY_ACCESSES, one line in this many is tracked
    MANY_ACCESSES = 20000,
};

typedef struct line_state {
    double clock;   // the survey's clock at its last access
    uint32_t block; // the last block to touch it, plus 1
    uint32_t atomics;
    uint8_t ever_touched, valid, dirty, read_by_block, written_by_block; // a bit for each sector
} line_state;

typedef struct sector_counts {
    double first_touched; // sectors that an instruction was the first in its block to touch
    double unshared;      // those that no other block had brought in
} sector_counts;

typedef struct l2_survey {
    lw_arena arena;
    lw_sample *sample;
    lw_map ids; // maps the number of a line to its index in `lines`
    LW_VEC(line_state) lines;
    sector_counts *counts; // indexed by instruction
    uint64_t wave_blocks, line_sampling;
    double weight; // blocks of the launch that the current one represents
    double scale;  // lines that a whole block would touch, for each one that is tracked
    double clock;  // bytes that have come into L2
    double atomics, hottest_line; // atomic requests in all, and on the line that has the most
    double flits, hottest_slice;  // their flits in all, and in the slice that has the most
    double *slice_flits;          // indexed by slice
} l2_survey;

// A card's hash of addresses is not published. Like it, this one spreads any run of addresses
// evenly.
static uint32_t slice_of(const lw_card *card, uint64_t line)
{
    uint64_t run = line * LW_LINE_BYTES / (uint64_t)card->slice_run_bytes,
             slices = lw_l2_slices(card);
    return (uint32_t)((run + lw_scramble(run / slices) % slices) % slices);
}

static void count_atomic(l2_survey *s, line_state *line, lw_line_touch touch)
{
    double *slice = &s->slice_flits[slice_of(s->sample->card, lw_touched_line(touch))];
    uint32_t flits = lw_atomic_flits(lw_touched_sectors(touch));
    s->atomics++;
    line->atomics++;
    s->hottest_line = LW_MAX(s->hottest_line, line->atomics);
    s->flits += flits;
    *slice += flits;
    s->hottest_slice = LW_MAX(s->hottest_slice, *slice);
}

static void touch_line(l2_survey *s, uint32_t block, const lw_request *r, lw_line_touch touch)
{
    uint64_t number = lw_touched_line(touch);
    uint8_t sectors = (uint8_t)lw_touched_sectors(touch);
    bool is_sampled = lw_scramble(number) % s->line_sampling == 0;
    if (!is_sampled && r->opcode != LW_OP_ATOMIC)
        return;
    uint32_t id = lw_map_intern(&s->ids, &number, sizeof number, s->lines.count);
    if (id == s->lines.count)
        LW_PUSH(&s->arena, s->lines, (line_state){0});
    line_state *line = &s->lines.items[id];
    if (r->opcode == LW_OP_ATOMIC)
        count_atomic(s, line, touch);
    if (!is_sampled)
        return;
    if (line->block != block + 1) {
        if ((line->block - 1) / s->wave_blocks != block / s->wave_blocks &&
            s->clock - line->clock > s->sample->card->l2_kib * 1024)
            line->valid = line->dirty = 0;
        line->block = block + 1;
        line->read_by_block = line->written_by_block = 0;
    }
    bool writes = r->opcode != LW_OP_LOAD;
    uint8_t *by_block = writes ? &line->written_by_block : &line->read_by_block;
    int first_touched = __builtin_popcount(sectors & ~*by_block & 15),
        misses = __builtin_popcount(sectors & ~line->valid & 15),
        unshared = writes ? __builtin_popcount(sectors & ~line->dirty & 15) : misses;
    double bytes = LW_SECTOR_BYTES * s->scale;
    s->counts[r->insn].first_touched += s->weight * first_touched;
    s->counts[r->insn].unshared += s->weight * unshared;
    s->sample->bytes_read += r->opcode != LW_OP_STORE ? s->weight * misses * bytes : 0;
    s->sample->bytes_written += writes ? s->weight * unshared * bytes : 0;
    s->sample->footprint += s->weight * __builtin_popcount(sectors & ~line->ever_touched) * bytes;
    line->ever_touched |= sectors;
    line->clock = s->clock += misses * bytes;
    *by_block |= sectors;
    line->valid |= sectors;
    line->dirty |= writes ? sectors : 0;
}

static void add_block(l2_survey *s, uint32_t block, const lw_block_trace *trace)
{
    for (uint32_t i = 0; i < trace->requests.count; i++) {
        const lw_request *r = &trace->requests.items[i];
        for (uint32_t k = 0; k < r->line_count; k++)
            touch_line(s, block, r, trace->lines.items[r->first_line + k]);
    }
}

static float share_unshared(sector_counts counts)
{
    return counts.first_touched > 0 ? (float)(counts.unshared / counts.first_touched) : 1;
}

// Judges the instructions that the shortened runs did not reach. Blocks seldom store to the same
// place, so a store is taken to be its block's own, and so is a load of what is then overwritten.
// Any other gets the average of those that were reached.
static void judge_unreached(l2_survey *s, const lw_insn_traffic *traffic)
{
    lw_sample *sample = s->sample;
    uint32_t insns = sample->module->insns.count;
    sector_counts all = {0};
    lw_map stored_lines = {.arena = &s->arena};
    for (uint32_t i = 0; i < insns; i++) {
        all.first_touched += s->counts[i].first_touched;
        all.unshared += s->counts[i].unshared;
        if (traffic[i].stores)
            lw_map_intern(&stored_lines, &traffic[i].first_line, sizeof(uint64_t), i);
    }
    for (uint32_t i = 0; i < insns; i++) {
        if (s->counts[i].first_touched > 0)
            continue;
        bool is_own = traffic[i].sectors && lw_map_get(&stored_lines, &traffic[i].first_line,
                                                       sizeof(uint64_t)) != LW_NONE;
        double bytes = is_own ? (double)(traffic[i].sectors * sample->blocks) * LW_SECTOR_BYTES : 0;
        sample->sharing[i].unshared = is_own ? 1 : share_unshared(all);
        if (traffic[i].stores) {
            sample->bytes_written += bytes;
            sample->footprint += bytes;
        } else {
            sample->bytes_read += bytes;
        }
    }
}

bool lw_find_sharing(lw_arena *arena, lw_dispatch *dispatch, const lw_block_trace *pilot,
                     lw_sample *sample, lw_problem *problem)
{
    uint32_t insns = sample->module->insns.count;
    l2_survey s = {.sample = sample, .wave_blocks = (uint64_t)sample->card->sms * sample->resident};
    s.ids.arena = &s.arena;
    s.counts = LW_NEW(&s.arena, sector_counts, insns);
    s.slice_flits = LW_NEW(&s.arena, double, lw_l2_slices(sample->card));
    uint64_t cost = pilot->instructions + ACCESS_COST * pilot->accesses +
                    COPIED_LINE_COST * pilot->copied_lines + 1,
             blocks =
                 LW_MIN(sample->blocks, LW_MAX(LEAST_WAVES * s.wave_blocks,
                                               INSTRUCTION_BUDGET / 2 / (cost + SHORTEST_RUN / 8))),
             half = blocks / 2,
             // A block that is far longer than the pilot is cut short too.
        length = LW_MAX(
            (uint64_t)((double)INSTRUCTION_BUDGET / (double)blocks * (double)pilot->instructions /
                       (double)(cost * lw_cluster_size(dispatch->cluster))),
            SHORTEST_RUN);
    s.line_sampling =
        blocks * (pilot->accesses + pilot->copied_lines) > MANY_ACCESSES ? LINE_SAMPLING : 1;
    lw_tracer *tracer = lw_tracer_open(dispatch, LW_TRACE_TRAFFIC, problem);
    bool good = tracer, truncated = false;
    for (uint32_t block = 0; good && block < blocks; block++) {
        lw_arena scratch = {0};
        lw_block_trace trace;
        good = lw_trace_block(tracer, &scratch, block, (lw_trace_limits){length, 0, 1}, &trace,
                              problem);
        s.weight = block < half ? 1 : (double)(sample->blocks - half) / (double)(blocks - half);
        s.scale =
            (double)s.line_sampling *
            (trace.truncated ? LW_MAX((double)pilot->instructions / (double)trace.instructions, 1)
                             : 1);
        add_block(&s, block, &trace);
        truncated |= trace.truncated;
        lw_arena_free(&scratch);
    }
    if (tracer)
        lw_tracer_close(tracer);
    sample->sharing = LW_NEW(arena, lw_block_sharing, insns);
    for (uint32_t i = 0; i < insns; i++)
        sample->sharing[i].unshared = share_unshared(s.counts[i]);
    if (truncated && pilot->traffic)
        judge_unreached(&s, pilot->traffic);
    sample->hottest_line = s.hottest_line / LW_MAX(s.atomics, 1);
    sample->hottest_slice = s.hottest_slice / LW_MAX(s.flits, 1);
    lw_arena_free(&s.arena);
    // Cutting a block short can make a later one fault, and the counted run finds any real fault.
    if (tracer && problem->status != LW_CANCELLED)
        *problem = (lw_problem){.arena = problem->arena};
    return problem->status == LW_OK;
}
