// The interpreter's vector steps against their plain definitions, for each kind of processor.

#include "base/real.h"
#include "exec/machine.h"

#include <setjmp.h>
#include <stdlib.h>

#include <cmocka.h>

enum {
    ROUNDS = 3000
};

static const lw_vector_limit limits[] = {LW_ANY_VECTORS, LW_UP_TO_AVX2, LW_BASELINE_VECTORS};

static uint64_t draw(uint64_t *seed)
{
    return lw_scramble(++*seed);
}

// Random bits are seldom a tie, a zero or an infinity, so most draws clear or set their low bits.
static uint64_t draw_value(uint64_t *seed, uint32_t width)
{
    uint64_t bits = draw(seed), low = lw_low_bits((uint32_t)(draw(seed) % width));
    if (width == 64 && draw(seed) % 2)
        bits = lw_double_bits((double)(int64_t)bits / (double)(UINT64_C(1) << draw(seed) % 64));
    uint64_t choices[] = {bits, bits | low, bits & ~low, bits & ~low, bits & low};
    return lw_truncate(choices[draw(seed) % LW_COUNT(choices)], width);
}

static lw_value value_at(uint32_t index, uint32_t width)
{
    uint32_t slot = LW_FIRST_SLOT + index * 2 * LW_CHUNK_BYTES;
    return (lw_value){slot, width == 64 ? slot + LW_CHUNK_BYTES : LW_SLOT_ZEROS};
}

static void check_mixed_step(const lw_mixed_step *mixed, lw_warp *warp, uint64_t *seed)
{
    uint32_t width = mixed->source_width;
    lw_exec_step step = {.to = value_at(0, mixed->width),
                         .a = value_at(1, width),
                         .b = value_at(2, width),
                         .c = value_at(3, width)};
    uint64_t sources[LW_CHUNK_LANES][3];
    for (uint32_t lane = 0; lane < LW_CHUNK_LANES; lane++) {
        for (uint32_t i = 0; i < 3; i++) {
            sources[lane][i] = draw_value(seed, width);
            lw_set(warp, value_at(i + 1, width), lane, sources[lane][i]);
        }
    }
    mixed->run(&step, warp);
    for (uint32_t lane = 0; lane < LW_CHUNK_LANES; lane++) {
        uint64_t expected = 0;
        assert_true(lw_evaluate(mixed->opcode, mixed->width, width, sources[lane], &expected));
        assert_int_equal(lw_get(warp, step.to, lane), expected);
    }
}

static void mixed_steps_give_the_bits_of_evaluation(void **state)
{
    (void)state;
    size_t bytes = value_at(4, 32).low;
    lw_warp *warp = aligned_alloc(64, bytes);
    memset(warp, 0, bytes);
    warp->full = true;
    uint64_t seed = 0;
    for (size_t i = 0; i < LW_COUNT(limits); i++)
        for (const lw_mixed_step *mixed = lw_best_steps(limits[i])->mixed; mixed->run; mixed++)
            for (int round = 0; round < ROUNDS; round++)
                check_mixed_step(mixed, warp, &seed);
    free(warp);
    assert_true(seed > 0);
}

// Lanes are a stride apart or scattered, and may share addresses as the pairs of a load do.
static void draw_distances(uint64_t *seed, uint32_t lanes, uint32_t bytes, int32_t *distances)
{
    uint64_t sharing = draw(seed) % 4, stride = draw(seed) % 40,
             range = UINT64_C(1) << draw(seed) % 12;
    int32_t places[LW_WARP_LANES];
    for (uint32_t lane = 0; lane < LW_WARP_LANES; lane++)
        places[lane] = (int32_t)((stride < 34 ? lane * stride : draw(seed) % range) * bytes);
    for (uint32_t lane = 0; lane < LW_WARP_LANES; lane++)
        distances[lane] = lanes >> lane & 1
                              ? places[lane & ~sharing] - places[lw_first_lane(lanes) & ~sharing]
                              : 0;
}

static void a_pattern_costs_what_its_addresses_do(void **state)
{
    (void)state;
    uint64_t seed = 0;
    for (int round = 0; round < 20 * ROUNDS; round++) {
        int32_t distances[LW_WARP_LANES];
        uint32_t some = (uint32_t)draw(&seed) | 1U << 31;
        lw_access_pattern pattern = {.space = round % 4 ? LW_SPACE_SHARED : LW_SPACE_GLOBAL,
                                     .is_aligned = true,
                                     .distances = distances};
        pattern.bytes = 1U << draw(&seed) % 5;
        pattern.may_pair = draw(&seed) % 2;
        pattern.lanes = draw(&seed) % 2 ? UINT32_MAX : some >> draw(&seed) % 32;
        draw_distances(&seed, pattern.lanes, pattern.bytes, distances);
        uint32_t phase = (uint32_t)(draw(&seed) * pattern.bytes % LW_SECTOR_BYTES);
        uint64_t addresses[LW_WARP_LANES];
        lw_warp_access access = lw_access_of_pattern(&pattern, (1 << 20) + phase, addresses);
        lw_cost expected = lw_access_cost(&access);
        for (size_t i = 0; i < LW_COUNT(limits); i++) {
            pattern.steps = lw_best_steps(limits[i]);
            lw_cost found = lw_pattern_cost(&pattern, phase);
            assert_int_equal(found.needed, expected.needed);
            assert_int_equal(found.ideal, expected.ideal);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(mixed_steps_give_the_bits_of_evaluation),
        cmocka_unit_test(a_pattern_costs_what_its_addresses_do),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
