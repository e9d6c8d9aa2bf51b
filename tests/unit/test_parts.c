// Dominators, evaluation, memory arithmetic, paths and text.

#include "base/path.h"
#include "gpu/memory.h"
#include "ir/ir.h"

#include <setjmp.h>

#include <cmocka.h>

static bool reaches_without(const lw_ids *successors, uint32_t from, uint32_t to, uint32_t avoided,
                            bool *seen)
{
    if (from == avoided || seen[from])
        return false;
    seen[from] = true;
    bool reaches = from == to;
    for (uint32_t i = 0; !reaches && i < successors[from].count; i++)
        reaches = reaches_without(successors, successors[from].items[i], to, avoided, seen);
    return reaches;
}

static void dominators_match_their_definition(void **state)
{
    (void)state;
    enum {
        SIZE = 10
    };
    uint32_t seed = 1;
    for (int round = 0; round < 300; round++) {
        lw_arena arena = {0};
        lw_ids successors[SIZE] = {0};
        for (int edge = 0; edge < 16; edge++) {
            seed = seed * 1664525 + 1013904223;
            LW_PUSH(&arena, successors[(seed >> 8) % SIZE], (seed >> 20) % SIZE);
        }
        lw_tree tree = lw_dominator_tree(&arena, successors, SIZE, 0);
        for (uint32_t i = 0; i < SIZE * SIZE; i++) {
            uint32_t above = i / SIZE, below = i % SIZE;
            bool reached = reaches_without(successors, 0, below, LW_NONE, (bool[SIZE]){0});
            bool avoidable = reaches_without(successors, 0, below, above, (bool[SIZE]){0});
            assert_int_equal(lw_dominates(&tree, above, below), reached && !avoidable);
        }
        lw_arena_free(&arena);
    }
}

static uint64_t evaluate(lw_opcode opcode, uint32_t width, uint32_t source_width, uint64_t a,
                         uint64_t b)
{
    uint64_t result = 0;
    assert_true(lw_evaluate(opcode, width, source_width, (uint64_t[]){a, b, 0}, &result));
    return result;
}

static void evaluation_wraps_and_never_traps(void **state)
{
    (void)state;
    assert_int_equal(evaluate(LW_OP_IADD, 8, 8, 200, 100), 44);
    assert_int_equal(evaluate(LW_OP_SDIV, 32, 32, (uint32_t)-7, 2), (uint32_t)-3);
    assert_int_equal(evaluate(LW_OP_SREM, 32, 32, (uint32_t)-7, 2), (uint32_t)-1);
    assert_int_equal(evaluate(LW_OP_SMOD, 32, 32, (uint32_t)-7, 2), 1);
    assert_int_equal(evaluate(LW_OP_SDIV, 64, 64, UINT64_C(1) << 63, UINT64_MAX), UINT64_C(1)
                                                                                      << 63);
    assert_int_equal(evaluate(LW_OP_UDIV, 32, 32, 5, 0), UINT32_MAX);
    assert_int_equal(evaluate(LW_OP_SLT, 1, 16, 0xffff, 0), 1);
    assert_int_equal(evaluate(LW_OP_SEXT, 32, 8, 0x80, 0), 0xffffff80);
    assert_int_equal(evaluate(LW_OP_UTOF, 32, 32, 3, 0), 0x40400000);
    assert_int_equal(evaluate(LW_OP_FTOU, 32, 32, 0xbf800000, 0), 0);
    assert_int_equal(evaluate(LW_OP_FNE, 1, 32, 0x7fc00000, 0), 0);
    assert_int_equal(evaluate(LW_OP_FNEU, 1, 32, 0x7fc00000, 0), 1);
}

static lw_sectors sectors(int64_t start, int64_t stride, uint32_t size)
{
    lw_extent extents[LW_WARP_LANES];
    for (int lane = 0; lane < LW_WARP_LANES; lane++)
        extents[lane] = (lw_extent){start + lane * stride, size};
    return lw_count_sectors(extents, LW_WARP_LANES);
}

static void sectors_are_counted_once(void **state)
{
    (void)state;
    assert_int_equal(sectors(0, 4, 4).touched, 4);
    assert_int_equal(sectors(4, 4, 4).touched, 5);
    assert_int_equal(sectors(0, -4096, 4).touched, 32);
    assert_int_equal(sectors(0, -4096, 4).ideal, 4);
    assert_int_equal(sectors(0, 0, 4).ideal, 1);
    assert_int_equal(sectors(0, 4, 16).ideal, 5);
}

static lw_wavefronts wavefronts(int64_t stride, uint32_t width, uint32_t active)
{
    int64_t addresses[LW_WARP_LANES];
    for (int lane = 0; lane < LW_WARP_LANES; lane++)
        addresses[lane] = lane * stride;
    return lw_count_wavefronts(addresses, active, width);
}

static void wavefronts_follow_the_width(void **state)
{
    (void)state;
    assert_int_equal(wavefronts(0, 4, UINT32_MAX).needed, 1);
    assert_int_equal(wavefronts(2, 2, UINT32_MAX).needed, 1);
    assert_int_equal(wavefronts(128, 4, UINT32_MAX).needed, 32);
    assert_int_equal(wavefronts(132, 4, UINT32_MAX).needed, 1);
    assert_int_equal(wavefronts(128, 4, 0xf).needed, 4);
    assert_int_equal(wavefronts(16, 16, UINT32_MAX).needed, 4);
    assert_int_equal(wavefronts(16, 16, UINT32_MAX).ideal, 4);
    assert_int_equal(wavefronts(16, 8, UINT32_MAX).ways, 2);
}

static void paths_and_patterns(void **state)
{
    (void)state;
    lw_arena a = {0};
    assert_string_equal(lw_path_tidy(&a, "./a//b/../../../c"), "../c");
    assert_string_equal(lw_path_tidy(&a, "/a/.."), "/");
    assert_null(lw_path_within("/a/b", "/a/bc"));
    assert_true(lw_path_matches(&a, "*.hlsl", "x/y/A.HLSL"));
    assert_true(lw_path_matches(&a, "vendor", "x/vendor/a.hlsl"));
    assert_true(lw_path_matches(&a, "x\\**\\a?.hlsl", "x/ab.hlsl"));
    assert_true(lw_path_matches(&a, "x/**/a?.hlsl", "x/y/z/ab.hlsl"));
    assert_false(lw_path_matches(&a, "x/*.hlsl", "x/y/a.hlsl"));
    assert_false(lw_path_matches(&a, "y/*.hlsl", "x/y/a.hlsl"));
    assert_false(lw_path_matches(&a, "*.hlsl", "a.hlsli"));
    lw_arena_free(&a);
}

static void text_stays_text(void **state)
{
    (void)state;
    lw_arena a = {0};
    lw_text text = {.arena = &a};
    lw_text_shell_word(&text, "it's $(x)");
    assert_string_equal(lw_text_string(&text), "'it'\\''s $(x)'");
    assert_string_equal(lw_valid_utf8(&a, "\xe9 \xc3\xa9", 4), "\xef\xbf\xbd \xc3\xa9");
    uint32_t code_point = 0;
    assert_int_equal(lw_utf8_decode("\xc0\xaf", 2, &code_point), 0);
    assert_int_equal(lw_utf8_decode("\xed\xa0\x80", 3, &code_point), 0);
    lw_arena_free(&a);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(dominators_match_their_definition),
        cmocka_unit_test(evaluation_wraps_and_never_traps),
        cmocka_unit_test(sectors_are_counted_once),
        cmocka_unit_test(wavefronts_follow_the_width),
        cmocka_unit_test(paths_and_patterns),
        cmocka_unit_test(text_stays_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
