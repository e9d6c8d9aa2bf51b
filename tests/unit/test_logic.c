// Every truth table of three inputs and of four.

#include "calculators/lop3.h"

#include <setjmp.h>

#include <cmocka.h>

static uint16_t apply(uint8_t table, uint16_t a, uint16_t b, uint16_t c)
{
    uint32_t result = 0;
    for (uint32_t bit = 0; bit < 16; bit++)
        result |=
            ((unsigned)table >> ((a >> bit & 1) << 2 | (b >> bit & 1) << 1 | (c >> bit & 1)) & 1U)
            << bit;
    return (uint16_t)result;
}

static void every_byte_prints_an_expression_that_reads_back(void **state)
{
    (void)state;
    lw_arena arena = {0};
    for (uint32_t i = 0; i < 512; i++) {
        uint8_t table = (uint8_t)i;
        lw_logic logic = lw_logic_of(table);
        lw_text text = {.arena = &arena};
        lw_formula formula;
        lw_logic_print(&text, &logic, (const char *[]){"a", "b", "c"}, i >= 256);
        assert_true(lw_formula_parse(&arena, lw_text_string(&text), &formula,
                                     &(lw_problem){.arena = &arena}));
        assert_int_equal(formula.table,
                         apply(table, lw_wide_inputs[0], lw_wide_inputs[1], lw_wide_inputs[2]));
    }
    lw_arena_free(&arena);
}

static void every_function_of_four_gets_a_shortest_sequence(void **state)
{
    (void)state;
    uint32_t lengths[4] = {0};
    for (uint32_t table = 0; table <= UINT16_MAX; table++) {
        lw_lop3_sequence sequence = lw_lop3_search((uint16_t)table);
        uint16_t values[7] = {lw_wide_inputs[0], lw_wide_inputs[1], lw_wide_inputs[2],
                              lw_wide_inputs[3]};
        assert_in_range(sequence.count, 1, 3);
        for (uint32_t i = 0; i < sequence.count; i++) {
            const uint8_t *in = sequence.steps[i].inputs;
            assert_true(in[0] < 4 + i && in[1] < 4 + i && in[2] < 4 + i);
            values[4 + i] =
                apply(sequence.steps[i].table, values[in[0]], values[in[1]], values[in[2]]);
        }
        assert_int_equal(values[3 + sequence.count], table);
        lengths[sequence.count]++;
    }
    assert_int_equal(lengths[1], 942);
    assert_int_equal(lengths[1] + lengths[2], 35192);
    assert_int_equal(lengths[1] + lengths[2] + lengths[3], 65536);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_byte_prints_an_expression_that_reads_back),
        cmocka_unit_test(every_function_of_four_gets_a_shortest_sequence),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
