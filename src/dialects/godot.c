// Godot's `.glsl` files. `#[compute]`, `#[vertex]` and the like open each stage's section, and a
// section `#[versions]` lists the permutations, as RDShaderFile::parse_versions_from_text reads
// them:
//
//   lines = "#define MODE_LINES";
//
// The engine's own OpenGL shaders have `#[modes]`, whose lines have no quotes, and
// `#[specializations]`, whose lines are `NAME = true` or `NAME = false`.

#include "dialects/dialect.h"

#include <string.h>

static bool read_marker(lw_arena *arena, const lw_source *source, uint32_t token, uint32_t *stage)
{
    if (!lw_token_is_directive(source, token, "[") || !lw_token_is(source, token + 3, "]"))
        return false;
    *stage = lw_stage_spelled(arena, lw_token_text(arena, source, token + 2));
    return true;
}

static bool recognise(lw_arena *arena, const lw_shader *shader)
{
    return lw_has_sections(arena, lw_source_in(&shader->source_set, 0), read_marker);
}

// From text such as `#define A\n#define B 2`, in which `\n` is those two characters.
static lw_strings read_defines(lw_arena *arena, const char *text)
{
    lw_strings defines = {0};
    for (const char *at = text; (at = strstr(at, "#define "));) {
        at += strlen("#define ");
        at += strspn(at, " ");
        int name = (int)strcspn(at, " \\\""), end = (int)strcspn(at, "\\\"");
        int value = name + (int)strspn(at + name, " ");
        if (name)
            LW_PUSH(arena, defines,
                    value < end ? lw_format(arena, "%.*s=%.*s", name, at, end - value, at + value)
                                : lw_strndup(arena, at, (size_t)name));
    }
    return defines;
}

static lw_macro_sets read_specialization(lw_arena *arena, const lw_source *source, uint32_t token)
{
    lw_strings on = {0}, off = {0};
    lw_macro_sets sets = {0};
    bool starts_on = lw_token_is(source, token + 2, "true");
    LW_PUSH(arena, on, lw_token_text(arena, source, token));
    LW_PUSH(arena, sets, starts_on ? on : off);
    LW_PUSH(arena, sets, starts_on ? off : on);
    return sets;
}

static void find_choices(lw_arena *arena, const lw_source *source, lw_choices *choices)
{
    lw_macro_sets versions = {0};
    uint32_t section = LW_NONE, stage = LW_NONE;
    for (uint32_t i = 0; i < source->tokens.count && stage == LW_NONE;
         i = lw_line_end(source, i) + 1) {
        if (read_marker(arena, source, i, &stage))
            section = i + 2;
        else if (!lw_token_is(source, i + 1, "="))
            continue;
        else if (lw_token_is_one_of(source, section, "versions modes"))
            LW_PUSH(arena, versions,
                    read_defines(arena, lw_text_between(arena, source, i, lw_line_end(source, i))));
        else if (lw_token_is(source, section, "specializations"))
            LW_PUSH(arena, *choices, read_specialization(arena, source, i));
    }
    if (versions.count)
        LW_PUSH(arena, *choices, versions);
}

// Drops the lines at which Godot pastes a version's macros, or a material's code.
static void drop_placeholders(lw_shader_divider *d, lw_shader_part *part, uint32_t copy)
{
    const lw_source *source = lw_source_in(&part->source_set, copy);
    for (uint32_t i = 0; i < source->tokens.count; i = lw_line_end(source, i) + 1) {
        uint32_t word = i + source->tokens.items[i].in_directive;
        bool is_code = word > i && lw_token_is(source, word, "CODE");
        if (is_code)
            lw_note_skipped(d->notes, "the materials' code that Godot pastes at `#CODE`");
        if (is_code || lw_token_is(source, word, "VERSION_DEFINES") ||
            (word > i && lw_token_is_one_of(source, word, "GLOBALS MATERIAL_UNIFORMS")))
            lw_drop_line(d->arena, part, copy, i);
    }
}

static void divide(lw_shader_divider *d)
{
    lw_divide_sections(d, read_marker);
    for (uint32_t i = 0; i < d->parts.count; i++)
        for (uint32_t copy = 0; copy < d->shader->source_set.copies.count; copy++)
            drop_placeholders(d, &d->parts.items[i], copy);
}

const lw_dialect lw_godot = {"glsl", "glsl", recognise, divide, .find_choices = find_choices};
