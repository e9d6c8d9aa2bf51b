// `lanewise lop3`

#include "cli/cli.h"

#include "calculators/lop3.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char HELP[] =
    "Turn a LOP3 truth table into an expression, or an expression into LOP3s.\n\n"
    "Usage: lanewise lop3 0x80            the expression and truth table of a byte\n"
    "       lanewise lop3 'a & b | ~c'    the byte of an expression\n"
    "       lanewise lop3 'a & b & c & d' a shortest sequence for four inputs\n\n"
    "An expression is C's, with ~ ! & | ^ && || == != ?: and brackets. The byte is the expression\n"
    "applied to a = 0xf0, b = 0xcc and c = 0xaa.";

static const char *spell(lw_arena *arena, uint8_t table, const char *const names[3])
{
    lw_text text = {.arena = arena};
    lw_logic logic = lw_logic_of(table);
    lw_logic_print(&text, &logic, names, false);
    return lw_text_string(&text);
}

static void print_rows(uint8_t table, const char *const names[3])
{
    printf("\n%s %s %s | result\n", names[0], names[1], names[2]);
    for (uint32_t row = 0; row < 8; row++)
        printf("%*u %*u %*u | %u\n", (int)strlen(names[0]), row >> 2, (int)strlen(names[1]),
               row >> 1 & 1, (int)strlen(names[2]), row & 1, (unsigned)table >> row & 1U);
}

// A name that the expression does not use.
static const char *spare_name(const char *const *names, uint32_t count, const char *const *choices)
{
    while (lw_strings_contain(&(lw_strings){(const char **)names, count, 0}, *choices))
        choices++;
    return *choices;
}

// Names hold only letters, digits, dots and underscores, so they need no escaping in JSON.
static void print_sequence(lw_arena *arena, const lw_lop3_sequence *sequence, const char *names[7],
                           bool json)
{
    for (uint32_t i = 0; i < sequence->count; i++) {
        const lw_lop3 *step = &sequence->steps[i];
        const char *inputs[] = {names[step->inputs[0]], names[step->inputs[1]],
                                names[step->inputs[2]]},
                   *result = i + 1 == sequence->count ? names[6] : names[4 + i],
                   *expression = spell(arena, step->table, inputs);
        if (json)
            printf("%s{\"result\": \"%s\", \"inputs\": [\"%s\", \"%s\", \"%s\"], \"table\": %u, "
                   "\"expression\": \"%s\"}",
                   i ? ", " : "{\"schema\": 1, \"steps\": [", result, inputs[0], inputs[1],
                   inputs[2], step->table, expression);
        else
            printf("LOP3.LUT %s, %s, %s, %s, 0x%02x  // %s = %s\n", result, inputs[0], inputs[1],
                   inputs[2], step->table, result, expression);
    }
    fputs(json ? "]}\n" : "", stdout);
}

static void answer(lw_arena *arena, const lw_formula *formula, bool json)
{
    static const char *const spares[] = {"a", "b", "c", "d",      "t",   "u", "v", "w",
                                         "x", "y", "z", "result", "out", "r", "f", "g"};
    const char *names[7] = {0};
    for (uint32_t i = 0; i < 7; i++)
        names[i] = i < formula->count ? formula->names[i]
                                      : spare_name(names, i,
                                                   spares + (i == 6   ? 11
                                                             : i >= 4 ? 4
                                                                      : 0));
    lw_lop3_sequence sequence = lw_lop3_search(formula->table);
    if (json) {
        print_sequence(arena, &sequence, names, true);
    } else if (formula->count == 4) {
        printf("%u LOP3%s, the fewest that can compute it:\n", sequence.count,
               lw_plural(sequence.count));
        print_sequence(arena, &sequence, names, false);
    } else {
        printf("0x%02x = %s\n", sequence.steps[0].table,
               spell(arena, sequence.steps[0].table, names));
        print_rows(sequence.steps[0].table, names);
    }
}

// The table of four inputs that ignores the last.
static uint16_t widened(unsigned long byte)
{
    uint32_t table = 0;
    for (uint32_t row = 0; row < 16; row++)
        table |= (uint32_t)(byte >> row / 2 & 1) << row;
    return (uint16_t)table;
}

int cli_lop3(lw_arena *arena, char **words)
{
    cli_request request;
    if (!cli_parse(arena, CLI_LOP3, words, &request))
        return EXIT_ERROR;
    if (request.help)
        return cli_print_help(HELP, CLI_LOP3);
    bool json = request.rendering == LW_RENDER_JSON;
    lw_text text = {.arena = arena};
    for (uint32_t i = 0; i < request.paths.count; i++)
        lw_text_printf(&text, "%s%s", i ? " " : "", request.paths.items[i]);
    const char *given = lw_text_string(&text),
               *digits = given + (lw_starts_with_any_case(given, "0x") ||
                                          lw_starts_with_any_case(given, "0b")
                                      ? 2
                                      : 0);
    if (!*given)
        return cli_error("give a table such as 0x80, or an expression such as 'a & b | ~c'");
    char *end = NULL;
    unsigned long byte = strtoul(digits, &end,
                                 digits == given            ? 10
                                 : (given[1] | 0x20) == 'x' ? 16
                                                            : 2);
    lw_formula formula = {{"a", "b", "c"}, 3, widened(byte)};
    lw_problem problem = {.arena = arena};
    if (!*end && end != digits && byte > UINT8_MAX)
        return cli_error("a table is one byte, from 0x00 to 0xff, and `%s` is larger", given);
    if ((*end || end == digits) && !lw_formula_parse(arena, given, &formula, &problem))
        return cli_error("%s", problem.message);
    answer(arena, &formula, json);
    return EXIT_CLEAN;
}
