// Finds the fewest LOP3 instructions that compute a function of four inputs.
//
// The last step's table need not be searched for: it exists exactly when the function is constant
// wherever that step's three inputs are constant. So only the earlier steps are enumerated, and
// only those of their tables whose first row is 0, since a later step can undo an inversion.

#include "calculators/lop3.h"

typedef struct search {
    uint16_t wanted;
    uint16_t values[6]; // the inputs, and then each step's result
    lw_lop3_sequence found;
} search;

// The rows of the function's table in which the three inputs have the values that `row` spells.
static uint16_t row_of(const search *s, const uint8_t inputs[3], uint32_t row)
{
    uint32_t where = UINT16_MAX;
    for (uint32_t i = 0; i < 3; i++)
        where &= row >> (2 - i) & 1 ? s->values[inputs[i]] : ~(uint32_t)s->values[inputs[i]];
    return (uint16_t)where;
}

static bool fit_table(const search *s, lw_lop3 *step)
{
    step->table = 0;
    for (uint32_t row = 0; row < 8; row++) {
        uint16_t where = row_of(s, step->inputs, row), ones = where & s->wanted;
        if (ones && ones != where)
            return false;
        step->table |= (uint8_t)((ones != 0) << row);
    }
    return true;
}

static bool try_step(search *s, uint32_t step);

static bool try_tables(search *s, uint32_t step)
{
    lw_lop3 *lop3 = &s->found.steps[step];
    if (step + 1 == s->found.count)
        return fit_table(s, lop3);
    uint16_t rows[8];
    for (uint32_t row = 0; row < 8; row++)
        rows[row] = row_of(s, lop3->inputs, row);
    // In Gray code order, each table differs from the last in one row.
    lop3->table = 0;
    s->values[4 + step] = 0;
    for (uint32_t i = 1; i < 128; i++) {
        uint32_t row = (uint32_t)__builtin_ctz(i) + 1;
        lop3->table ^= (uint8_t)(1U << row);
        s->values[4 + step] ^= rows[row];
        if (try_step(s, step + 1))
            return true;
    }
    return false;
}

// The last step reads the one before it, or that one would be wasted.
static bool try_step(search *s, uint32_t step)
{
    uint8_t *inputs = s->found.steps[step].inputs, limit = (uint8_t)(4 + step);
    bool chained = step && step + 1 == s->found.count;
    for (inputs[2] = chained ? limit - 1 : 2; inputs[2] < limit; inputs[2]++)
        for (inputs[1] = 1; inputs[1] < inputs[2]; inputs[1]++)
            for (inputs[0] = 0; inputs[0] < inputs[1]; inputs[0]++)
                if (try_tables(s, step))
                    return true;
    return false;
}

// Three steps always suffice: the function with its last input at 0, the function with it at 1, and
// a selection between them.
static lw_lop3_sequence by_cases(uint16_t table)
{
    lw_lop3_sequence sequence = {{{{0, 1, 2}, 0}, {{0, 1, 2}, 0}, {{3, 5, 4}, 0xca}}, 3};
    for (uint32_t row = 0; row < 16; row++)
        sequence.steps[row & 1].table |= (uint8_t)((table >> row & 1) << row / 2);
    return sequence;
}

lw_lop3_sequence lw_lop3_search(uint16_t table)
{
    search s = {.wanted = table};
    for (uint32_t i = 0; i < 4; i++)
        s.values[i] = lw_wide_inputs[i];
    for (s.found.count = 1; s.found.count < 3; s.found.count++)
        if (try_step(&s, 0))
            return s.found;
    return by_cases(table);
}
