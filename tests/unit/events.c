// Prints what the interpreter tells an observer of a launch, one event to a line.
//
// usage: events FILE KERNEL WAVE GRID X Y [ARG...]

#include "observed_run.h"

#include <inttypes.h>
#include <stdio.h>

static lw_arena arena;

static void print_block(void *state, uint64_t block, bool resumes)
{
    (void)state;
    printf("block %" PRIu64 " %s\n", block, resumes ? "resumes" : "starts");
}

static void print_divergence(void *state, uint32_t warp, uint32_t insn, uint32_t ways)
{
    (void)state, (void)insn;
    printf("warp %u diverges %u\n", warp, ways);
}

// Each lane is shown with its offset, as LANE@OFFSET.
static void print_access(void *state, const lw_warp_access *access)
{
    (void)state;
    printf("warp %u %s %s %u", access->warp, lw_opcodes[access->opcode].text,
           lw_space_names[access->space], access->bytes);
    LW_EACH_LANE (lane, access->lanes)
        printf(" %" PRIu64 "@%" PRIu64, lane, access->offsets[lane]);
    printf("\n");
}

static void print_arrival(void *state, uint32_t warp, uint32_t barrier, bool waits)
{
    (void)state;
    printf("warp %u %s %u\n", warp, waits ? "waits" : "signals", barrier);
}

static void print_release(void *state, uint32_t barrier)
{
    (void)state;
    printf("barrier %u opens\n", barrier);
}

static void print_fence(void *state, uint32_t warp, uint32_t insn, const lw_op *op, uint64_t lanes)
{
    (void)state, (void)insn, (void)op;
    printf("warp %u fence %" PRIx64 "\n", warp, lanes);
}

static void attach(lw_dispatch *dispatch, const lw_unit *unit)
{
    (void)unit;
    LW_PUSH(&arena, dispatch->observers,
            (lw_observer){.block = print_block,
                          .divergence = print_divergence,
                          .access = print_access,
                          .barrier_arrival = print_arrival,
                          .barrier_release = print_release,
                          .fence = print_fence});
}

int main(int argc, char **argv)
{
    bool ran = run_observed(argc, argv, attach);
    lw_arena_free(&arena);
    return ran ? 0 : 2;
}
