// `lanewise descriptor`

#include "cli/cli.h"

#include "os/system.h"
#include "report/descriptor.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char HELP[] =
    "Explain one of AMD's buffer descriptors, or build the one for scratch memory.\n\n"
    "Usage: lanewise descriptor decode WORDS --target gfx803 [OPTIONS]\n"
    "       lanewise descriptor scratch --target gfx1030 [OPTIONS]\n\n"
    "WORDS are hexadecimal: all four from word 0, word 3 alone, or words 2 and 3, which may be "
    "one\n"
    "64-bit number. The exit status is 1 if something is wrong with the descriptor.";

enum {
    DEFAULT_FRAME = 256
};

static bool parse_number(const char *text, int base, uint64_t *number)
{
    char *end = NULL;
    errno = 0;
    *number = strtoull(text, &end, lw_starts_with_any_case(text, "0x") ? 16 : base);
    return !errno && end != text && !*end && !strpbrk(text, "+- ");
}

// They may be pasted from source code, as in `{0x0, 0x0, 0xffffffff, 0x31c16000}`.
static lw_strings split_numbers(lw_arena *arena, const lw_strings *operands)
{
    static const char separators[] = ", \t\r\n{}[]";
    lw_strings numbers = {0};
    for (uint32_t i = 1; i < operands->count; i++)
        for (const char *at = operands->items[i]; *(at += strspn(at, separators));
             at += strcspn(at, separators))
            LW_PUSH(arena, numbers, lw_strndup(arena, at, strcspn(at, separators)));
    return numbers;
}

static int take_numbers(const lw_strings *numbers, lw_descriptor_question *question)
{
    uint32_t count = numbers->count, *words = question->descriptor.words;
    if (!count || count == 3 || count > 4)
        return cli_error("decode takes four words, word 3 alone, or words 2 and 3; not %u numbers",
                         count);
    question->known_words = 15U << (4 - count) & 15;
    for (uint32_t i = 0; i < count; i++) {
        const char *text = numbers->items[i];
        uint64_t number = 0;
        if (!parse_number(text, 16, &number) || (count > 1 && number > UINT32_MAX))
            return cli_error("`%s` is not a hexadecimal number of %s bits", text,
                             count > 1 ? "32" : "32 or 64");
        words[4 - count + i] = (uint32_t)number;
        if (count == 1 && strlen(text) > 8 + 2 * (size_t)lw_starts_with_any_case(text, "0x")) {
            question->known_words = 12;
            words[2] = (uint32_t)number;
            words[3] = (uint32_t)(number >> 32);
        }
    }
    return EXIT_CLEAN;
}

static int override(lw_arena *arena, cli_setting setting, lw_descriptor_question *question)
{
    if (lw_equal(setting.option, "--no-swizzle"))
        setting = (cli_setting){"--set", "SWIZZLE_ENABLE=0"};
    const char *option = setting.option, *value = setting.value;
    lw_descriptor *d = &question->descriptor;
    bool raw = lw_equal(option, "--set");
    const char *field = lw_replace(arena,
                                   raw ? lw_strndup(arena, value, strcspn(value, "=")) : option + 2,
                                   "-", "_"),
               *digits = !raw                 ? value
                         : strchr(value, '=') ? strchr(value, '=') + 1
                                              : "";
    uint64_t number = 0, unit = lw_equal(option, "--index-stride")   ? 8
                                : lw_equal(option, "--element-size") ? 2
                                                                     : 0;
    lw_strings names = {0};
    for (size_t i = 0; lw_descriptor_field(d, i); i++)
        LW_PUSH(arena, names, lw_descriptor_field(d, i));
    if (!lw_descriptor_get(d, field, &number))
        return cli_error("a descriptor for %s has no field `%s`%s", d->processor->name, field,
                         lw_suggest(arena, field, names.items, names.count));
    bool good = parse_number(digits, 10, &number);
    uint64_t bits = unit ? 0 : number;
    while (unit && bits < 4 && unit << bits != number)
        bits++;
    lw_descriptor before = *d;
    // Word 1 starts as the driver's, where it was not given.
    if (!(question->known_words & 2) && lw_descriptor_bits(d, "ADD_TID_ENABLE"))
        lw_descriptor_swizzle(&before);
    *d = before;
    if (!good || !lw_descriptor_set(d, field, bits))
        return cli_error("`%s %s` is not a value that the field can hold", option, value);
    if (d->words[1] != before.words[1])
        question->known_words |= 2;
    return EXIT_CLEAN;
}

static int read_question(lw_arena *arena, const cli_request *request,
                         lw_descriptor_question *question)
{
    lw_descriptor *d = &question->descriptor;
    const char *target = request->options.target;
    lw_strings numbers = split_numbers(arena, &request->paths);
    if (!target)
        return cli_error("descriptor needs --target, such as gfx803 or gfx1030");
    if (!lw_descriptor_init(d, target))
        return cli_error("%s", lw_explain_amd_target(arena, target));
    if (question->wave && !lw_has_wave(d->processor, question->wave))
        return cli_error(
            "a wave of %s has %u%s lanes, not %u", d->processor->name, lw_usual_wave(d->processor),
            lw_has_wave(d->processor, 32) && lw_has_wave(d->processor, 64) ? " or 64" : "",
            question->wave);
    if (question->for_scratch && numbers.count)
        return cli_error("scratch takes no words; `descriptor decode` does");
    if (question->for_scratch && !lw_descriptor_scratch(d, target, question->wave))
        return cli_error("%s has no scratch descriptor: its descriptors lack ADD_TID_ENABLE, and "
                         "compilers use scratch_load and scratch_store",
                         d->processor->name);
    int status = question->for_scratch ? EXIT_CLEAN : take_numbers(&numbers, question);
    if (!question->wave)
        question->wave = lw_descriptor_index_stride(d) == 64 ? 64 : lw_usual_wave(d->processor);
    for (uint32_t i = 0; !status && i < request->overrides.count; i++)
        status = override(arena, request->overrides.items[i], question);
    if (!status && !lw_descriptor_has_known_layout(d))
        return cli_error("lanewise does not know the addresses that SWIZZLE_ENABLE or "
                         "STRIDE_SCALE gives on %s; clear them with --set FIELD=0",
                         d->processor->name);
    return status;
}

int cli_descriptor(lw_arena *arena, char **words)
{
    cli_request request;
    if (!cli_parse(arena, CLI_DESCRIPTOR, words, &request))
        return EXIT_ERROR;
    if (request.help)
        return cli_print_help(HELP, CLI_DESCRIPTOR);
    if (!request.paths.count || !lw_is_one_of(request.paths.items[0], "decode scratch"))
        return cli_error(
            "descriptor takes `decode WORDS` or `scratch`; try `lanewise descriptor --help`");
    lw_descriptor_question question = {.known_words = 15,
                                       .for_scratch = lw_equal(request.paths.items[0], "scratch"),
                                       .wave = request.options.wave,
                                       .frame = request.frame ? request.frame : DEFAULT_FRAME};
    if (read_question(arena, &request, &question))
        return EXIT_ERROR;
    lw_descriptor_review review = lw_review_descriptor(arena, &question);
    lw_text text = {.arena = arena};
    if (request.rendering == LW_RENDER_JSON)
        lw_text_put(&text, lw_descriptor_json(arena, &review));
    else
        lw_write_descriptor(&(lw_terminal){&text, cli_wants_colour(arena, request.colour, 1), 0},
                            &review);
    fputs(lw_text_string(&text), stdout);
    return review.faults.count ? EXIT_FINDINGS : EXIT_CLEAN;
}
