// How much of a block's traffic is its own, and how much its neighbours have brought into L2.
//
// The first few waves of blocks run in order, each only for a while. A sector that a block touches
// is in L2 if a block of the same wave touched it, or an earlier one did and less than L2's room
// has come in since. The later half of these blocks stand for the rest of the grid.

#include "timing/model.h"

#include "base/integer.h"
#include "gpu/memory.h"

enum {
    BUDGET = 12000000, // in instructions
    ACCESS_COST = 12,
    LEAST_WAVES = 3,
    SHORTEST_RUN = 4000,
    ONE_IN = 4, // lines that are followed, where there are many
    MANY_ACCESSES = 20000,
};

typedef struct line_state {
    double clock;
    uint32_t block; // the last to touch it, from 1
    uint32_t atomics;
    uint8_t held, dirty, read_by_block, written_by_block; // sectors
} line_state;

typedef struct tally {
    double first, own; // sectors
} tally;

typedef struct surveyor {
    lw_arena arena;
    lw_sample *sample;
    lw_map ids;
    LW_VEC(line_state) lines;
    tally *tallies;
    uint64_t wave, one_in;
    double weight;  // the blocks that this one stands for
    double stretch; // of the lines that are seen, to all that a block would touch
    double clock;   // bytes that have come into L2
    double atomics, hottest;
} surveyor;

static void visit(surveyor *s, uint32_t block, const lw_request *r, lw_line_touch touch)
{
    uint64_t number = touch >> LW_LINE_SECTORS;
    uint8_t sectors = (uint8_t)(touch & lw_low_bits(LW_LINE_SECTORS));
    bool followed = lw_scramble(number) % s->one_in == 0;
    if (!followed && r->opcode != LW_OP_ATOMIC)
        return;
    uint32_t id = lw_map_intern(&s->ids, &number, sizeof number, s->lines.count);
    if (id == s->lines.count)
        LW_PUSH(&s->arena, s->lines, (line_state){0});
    line_state *line = &s->lines.items[id];
    if (r->opcode == LW_OP_ATOMIC) {
        uint32_t turns = (r->passes + r->line_count - 1U) / r->line_count;
        line->atomics += turns;
        s->hottest = LW_MAX(s->hottest, line->atomics);
    }
    if (!followed)
        return;
    if (line->block != block + 1) {
        if ((line->block - 1) / s->wave != block / s->wave &&
            s->clock - line->clock > s->sample->card->l2_kib * 1024)
            line->held = line->dirty = 0;
        line->block = block + 1;
        line->read_by_block = line->written_by_block = 0;
    }
    bool writes = r->opcode != LW_OP_LOAD;
    uint8_t *by_block = writes ? &line->written_by_block : &line->read_by_block;
    int first = __builtin_popcount(sectors & ~*by_block & 15),
        absent = __builtin_popcount(sectors & ~line->held & 15),
        own = writes ? __builtin_popcount(sectors & ~line->dirty & 15) : absent;
    double bytes = LW_SECTOR_BYTES * s->stretch;
    s->tallies[r->insn].first += s->weight * first;
    s->tallies[r->insn].own += s->weight * own;
    s->sample->bytes_read += r->opcode != LW_OP_STORE ? s->weight * absent * bytes : 0;
    s->sample->bytes_written += writes ? s->weight * own * bytes : 0;
    line->clock = s->clock += absent * bytes;
    *by_block |= sectors;
    line->held |= sectors;
    line->dirty |= writes ? sectors : 0;
}

static void survey(surveyor *s, uint32_t block, const lw_block_trace *trace)
{
    for (uint32_t i = 0; i < trace->requests.count; i++) {
        const lw_request *r = &trace->requests.items[i];
        s->atomics += r->opcode == LW_OP_ATOMIC ? r->passes : 0;
        for (uint32_t k = 0; k < r->line_count; k++)
            visit(s, block, r, trace->lines.items[r->first_line + k]);
    }
}

bool lw_find_sharing(lw_arena *arena, lw_dispatch *dispatch, const lw_block_trace *pilot,
                     lw_sample *sample, lw_problem *problem)
{
    uint32_t insns = sample->module->insns.count;
    surveyor s = {.sample = sample, .wave = (uint64_t)sample->card->sms * sample->resident};
    s.ids.arena = &s.arena;
    s.tallies = LW_NEW(&s.arena, tally, insns);
    uint64_t cost = pilot->instructions + ACCESS_COST * pilot->accesses + 1,
             blocks = LW_MIN(sample->blocks,
                             LW_MAX(LEAST_WAVES * s.wave, BUDGET / 2 / (cost + SHORTEST_RUN / 8))),
             half = blocks / 2,
             // A block that is far longer than the pilot is cut short too.
        length = LW_MAX((uint64_t)((double)BUDGET / (double)blocks * (double)pilot->instructions /
                                   (double)cost),
                        SHORTEST_RUN);
    s.one_in = blocks * pilot->accesses > MANY_ACCESSES ? ONE_IN : 1;
    lw_tracer *tracer = lw_tracer_open(dispatch, LW_TRACE_TRAFFIC, problem);
    bool good = tracer, cut = false;
    for (uint32_t block = 0; good && block < blocks; block++) {
        lw_arena scratch = {0};
        lw_block_trace trace;
        good = lw_trace_block(tracer, &scratch, block, (lw_trace_limits){length, 0, 1}, &trace,
                              problem);
        s.weight = block < half ? 1 : (double)(sample->blocks - half) / (double)(blocks - half);
        s.stretch =
            (double)s.one_in *
            (trace.truncated ? LW_MAX((double)pilot->instructions / (double)trace.instructions, 1)
                             : 1);
        survey(&s, block, &trace);
        cut |= trace.truncated;
        lw_arena_free(&scratch);
    }
    if (tracer)
        lw_tracer_close(tracer);
    sample->sharing = LW_NEW(arena, lw_sharing, insns);
    // What the short runs did not reach is taken to be like what they did.
    tally all = {0};
    for (uint32_t i = 0; i < insns; i++)
        all = (tally){all.first + s.tallies[i].first, all.own + s.tallies[i].own};
    for (uint32_t i = 0; i < insns; i++) {
        tally own = s.tallies[i].first > 0 || !cut ? s.tallies[i] : all;
        sample->sharing[i] = (lw_sharing){own.first > 0 ? (float)(own.own / own.first) : 1,
                                          s.atomics > 0 ? (float)(s.hottest / s.atomics) : 0};
    }
    lw_arena_free(&s.arena);
    // Cutting a block short can make a later one fault, and a true fault will be met again.
    if (tracer && problem->status != LW_CANCELLED)
        *problem = (lw_problem){.arena = problem->arena};
    return problem->status == LW_OK;
}
