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
    "64-bit number. The exit status is 1 if something is wrong with the descriptor.\n\n"
    "      --target GPU          gfx600 to gfx1251, or a generation such as gfx9\n"
    "      --wave N              32 or 64 (the target's usual, or what INDEX_STRIDE says)\n"
    "      --frame BYTES         Each lane's scratch, in which overlaps are looked for (256)\n"
    "      --stride BYTES        Override STRIDE\n"
    "      --index-stride LANES  Override INDEX_STRIDE: 8, 16, 32 or 64\n"
    "      --element-size BYTES  Override ELEMENT_SIZE: 2, 4, 8 or 16\n"
    "      --no-swizzle          Clear SWIZZLE_ENABLE\n"
    "      --set FIELD=BITS      Override any field, as it is encoded\n"
    "      --format FORMAT       text or json (text)\n"
    "      --color WHEN          auto, always or never (auto)";

typedef struct request {
    lw_arena *arena;
    const char *target, *wave, *frame, *format, *colour;
    lw_strings numbers, overrides; // each override is an option and then its value
} request;

static bool parse_number(const char *text, int base, uint64_t *number)
{
    char *end = NULL;
    errno = 0;
    *number = strtoull(text, &end, lw_starts_with_folded(text, "0x") ? 16 : base);
    return !errno && end != text && !*end && !strpbrk(text, "+- ");
}

static int read_words(request *r, char **words)
{
    for (; *words; words++) {
        if (**words != '-') {
            for (const char *at = *words; *(at += strspn(at, ", \t\r\n{}[]"));) {
                LW_PUSH(r->arena, r->numbers,
                        lw_strndup(r->arena, at, strcspn(at, ", \t\r\n{}[]")));
                at += strlen(LW_LAST(r->numbers));
            }
            continue;
        }
        const char *name = lw_strndup(r->arena, *words, strcspn(*words, "=")),
                   **setting = lw_equal(name, "--target")   ? &r->target
                               : lw_equal(name, "--wave")   ? &r->wave
                               : lw_equal(name, "--frame")  ? &r->frame
                               : lw_equal(name, "--format") ? &r->format
                               : lw_equal(name, "--color")  ? &r->colour
                                                            : NULL;
        bool clears = lw_equal(*words, "--no-swizzle");
        if (!setting && !clears &&
            !lw_is_one_of(name, "--stride --index-stride --element-size --set"))
            return cli_complain("descriptor has no option `%s`; try `lanewise descriptor --help`",
                                *words);
        const char *value = clears                ? "SWIZZLE_ENABLE=0"
                            : strchr(*words, '=') ? strchr(*words, '=') + 1
                                                  : *++words;
        if (!value)
            return cli_complain("%s needs a value", name);
        if (setting) {
            *setting = value;
            continue;
        }
        LW_PUSH(r->arena, r->overrides, clears ? "--set" : name);
        LW_PUSH(r->arena, r->overrides, value);
    }
    return EXIT_CLEAN;
}

static int take_numbers(const request *r, lw_descriptor_review *review)
{
    uint32_t count = r->numbers.count, *words = review->descriptor.words;
    if (!count || count == 3 || count > 4)
        return cli_complain(
            "decode takes four words, word 3 alone, or words 2 and 3; not %u numbers", count);
    review->given = 15U << (4 - count) & 15;
    for (uint32_t i = 0; i < count; i++) {
        const char *text = r->numbers.items[i];
        uint64_t number = 0;
        if (!parse_number(text, 16, &number) || (count > 1 && number > UINT32_MAX))
            return cli_complain("`%s` is not a hexadecimal number of %s bits", text,
                                count > 1 ? "32" : "32 or 64");
        words[4 - count + i] = (uint32_t)number;
        if (count == 1 && strlen(text) > 8 + 2 * (size_t)lw_starts_with_folded(text, "0x")) {
            review->given = 12;
            words[2] = (uint32_t)number;
            words[3] = (uint32_t)(number >> 32);
        }
    }
    return EXIT_CLEAN;
}

static int override(lw_arena *arena, const char *option, const char *value,
                    lw_descriptor_review *review)
{
    lw_descriptor *d = &review->descriptor;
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
        return cli_complain("a descriptor for %s has no field `%s`%s", d->processor->name, field,
                            lw_suggest(arena, field, names.items, names.count));
    bool good = parse_number(digits, 10, &number);
    uint64_t bits = unit ? 0 : number;
    while (unit && bits < 4 && unit << bits != number)
        bits++;
    lw_descriptor before = *d;
    // Word 1 starts as the driver's, where it was not given.
    if (!(review->given & 2) && lw_descriptor_bits(d, "ADD_TID_ENABLE"))
        lw_descriptor_swizzle(&before);
    *d = before;
    if (!good || !lw_descriptor_set(d, field, bits))
        return cli_complain("`%s %s` is not a value that the field can hold", option, value);
    if (d->words[1] != before.words[1])
        review->given |= 2;
    return EXIT_CLEAN;
}

static int settle(const request *r, bool builds, lw_descriptor_review *review)
{
    lw_descriptor *d = &review->descriptor;
    if (!r->target)
        return cli_complain("descriptor needs --target, such as gfx803 or gfx1030");
    if (!lw_descriptor_init(d, r->target))
        return cli_complain("%s", lw_explain_amd_target(r->arena, r->target));
    if (r->wave &&
        (!lw_parse_u32(r->wave, &review->wave) || !lw_has_wave(d->processor, review->wave)))
        return cli_complain(
            "a wave of %s has %u%s lanes, not `%s`", d->processor->name,
            lw_usual_wave(d->processor),
            lw_has_wave(d->processor, 32) && lw_has_wave(d->processor, 64) ? " or 64" : "",
            r->wave);
    if (!lw_parse_u32(r->frame, &review->frame) || !review->frame)
        return cli_complain("--frame takes a number of bytes, not `%s`", r->frame);
    if (!lw_is_one_of(r->format, "text json") || !lw_is_one_of(r->colour, "auto always never"))
        return cli_complain("--format takes text or json, and --color takes auto, always or never");
    if (builds && r->numbers.count)
        return cli_complain("scratch takes no words; `descriptor decode` does");
    if (builds && !lw_descriptor_scratch(d, r->target, review->wave))
        return cli_complain(
            "%s has no scratch descriptor: its descriptors lack ADD_TID_ENABLE, and "
            "compilers use scratch_load and scratch_store",
            d->processor->name);
    int status = builds ? EXIT_CLEAN : take_numbers(r, review);
    if (!review->wave)
        review->wave = lw_descriptor_index_stride(d) == 64 ? 64 : lw_usual_wave(d->processor);
    for (uint32_t i = 0; !status && i < r->overrides.count; i += 2)
        status = override(r->arena, r->overrides.items[i], r->overrides.items[i + 1], review);
    if (!status && !lw_descriptor_has_known_layout(d))
        return cli_complain("lanewise does not know the addresses that SWIZZLE_ENABLE or "
                            "STRIDE_SCALE gives on %s; --set clears them",
                            d->processor->name);
    return status;
}

int cli_descriptor(lw_arena *arena, char **words)
{
    for (char **word = words; *word; word++)
        if (lw_is_one_of(*word, "-h --help"))
            return puts(HELP) < 0;
    if (!words[0] || !lw_is_one_of(words[0], "decode scratch"))
        return cli_complain(
            "descriptor takes `decode WORDS` or `scratch`; try `lanewise descriptor --help`");
    request r = {.arena = arena, .frame = "256", .format = "text", .colour = "auto"};
    lw_descriptor_review review = {.given = 15, .for_scratch = lw_equal(words[0], "scratch")};
    if (read_words(&r, words + 1) || settle(&r, review.for_scratch, &review))
        return EXIT_TROUBLE;
    lw_review_descriptor(arena, &review);
    lw_text text = {.arena = arena};
    if (lw_equal(r.format, "json"))
        lw_text_put(&text, lw_descriptor_json(arena, &review));
    else
        lw_write_descriptor(&(lw_terminal){&text, cli_wants_colour(arena, r.colour, 1), 0},
                            &review);
    fputs(lw_text_string(&text), stdout);
    return review.faults.count ? EXIT_FINDINGS : EXIT_CLEAN;
}
