// GLSL files that hold several stages, of which the host chooses one with a macro:
//
//   #if defined(VERTEX)
//   void main() { ... }
//   #elif defined(FRAGMENT)
//
// Each project has its own names, so the macros are taken from the conditions around each `main`.
// Hosts define such macros for files of one stage too, so that shared headers can test them.

#include "dialects/dialect.h"

#include <string.h>

/// What a branch of an `#if` says of the stage.
typedef struct branch {
    uint32_t stage;      // LW_NONE if it says nothing
    const char *macro;   // that selects the branch; NULL if it is the lack of a macro that does
    const char *lacking; // in that case, the macro that selects the other of vertex and fragment
} branch;

static const branch NO_STAGE = {LW_NONE, NULL, NULL};

// From a name such as VERTEX, COMPILING_FS or TESS_CONTROL_SHADER.
static uint32_t stage_in_macro(lw_arena *arena, const char *macro)
{
    for (const char *at = macro; *(at += strspn(at, "_")); at += strcspn(at, "_")) {
        size_t one = strcspn(at, "_"), two = at[one] ? one + 1 + strcspn(at + one + 1, "_") : one;
        uint32_t stage = lw_stage_spelled(arena, lw_strndup(arena, at, two));
        if (stage == LW_NONE)
            stage = lw_stage_spelled(arena, lw_strndup(arena, at, one));
        if (stage != LW_NONE)
            return stage;
    }
    return LW_NONE;
}

static branch opposite(branch b)
{
    if (b.stage != LW_STAGE_VERTEX && b.stage != LW_STAGE_PIXEL)
        return NO_STAGE;
    return (branch){b.stage == LW_STAGE_VERTEX ? LW_STAGE_PIXEL : LW_STAGE_VERTEX, b.lacking,
                    b.macro};
}

static branch read_condition(lw_arena *arena, const lw_source *source, uint32_t directive)
{
    for (uint32_t i = directive + 2, last = lw_line_end(source, directive); i <= last; i++) {
        const char *macro = lw_token_text(arena, source, i);
        branch b = {stage_in_macro(arena, macro), macro, NULL};
        if (b.stage != LW_NONE)
            return lw_token_is_one_of(source, directive + 1, "ifndef") ||
                           lw_token_is(source, directive + 2, "!")
                       ? opposite(b)
                       : b;
    }
    return NO_STAGE;
}

// Fills in, by stage, the first branch that holds a `main`.
static void find_mains(lw_arena *arena, const lw_source *source, branch *mains)
{
    // For each open `#if`, its own branch, and the innermost one around here that has a stage.
    LW_VEC(branch) open = {0}, deciding = {0};
    for (uint32_t i = 0; i < source->tokens.count; i++) {
        bool is_directive =
            source->tokens.items[i].in_directive && source->tokens.items[i].starts_line;
        if (!is_directive) {
            branch b = deciding.count ? LW_LAST(deciding) : NO_STAGE;
            if (b.stage != LW_NONE && mains[b.stage].stage == LW_NONE &&
                lw_token_is(source, i, "main") && lw_is_declared_at(source, i))
                mains[b.stage] = b;
            continue;
        }
        branch b = NO_STAGE;
        if (open.count && lw_token_is_one_of(source, i + 1, "elif else endif")) {
            b = opposite(LW_POP(open));
            deciding.count--;
        }
        if (lw_token_is_one_of(source, i + 1, "if ifdef ifndef elif"))
            b = read_condition(arena, source, i);
        else if (!lw_token_is(source, i + 1, "else"))
            continue;
        LW_PUSH(arena, open, b);
        if (b.stage == LW_NONE && deciding.count)
            b = LW_LAST(deciding);
        LW_PUSH(arena, deciding, b);
    }
}

// Returns the number of stages that it found.
static uint32_t find_stages(lw_arena *arena, const lw_source_set *source_set, branch *mains)
{
    uint32_t count = 0;
    for (uint32_t stage = 0; stage < LW_STAGE_COUNT; stage++)
        mains[stage] = NO_STAGE;
    for (uint32_t copy = 0; copy < source_set->copies.count; copy++)
        if (source_set->copies.items[copy].file->has_main)
            find_mains(arena, lw_source_in(source_set, copy), mains);
    for (uint32_t stage = 0; stage < LW_STAGE_COUNT; stage++)
        count += mains[stage].stage != LW_NONE;
    return count;
}

static bool recognise(lw_arena *arena, const lw_shader *shader)
{
    branch mains[LW_STAGE_COUNT];
    uint32_t count = lw_stage_of_suffix(arena, shader->recipe.path) == LW_NONE
                         ? find_stages(arena, &shader->source_set, mains)
                         : 0;
    return count > 1;
}

static bool is_defined(const lw_source_set *source_set, const char *macro)
{
    return macro &&
           (lw_has_define(&source_set->defines, macro) || lw_shader_defines(source_set, macro));
}

static void divide(lw_shader_divider *d)
{
    const lw_source_set *source_set = &d->shader->source_set;
    branch mains[LW_STAGE_COUNT];
    bool is_chosen = false; // by the user's options, or by the source
    find_stages(d->arena, source_set, mains);
    for (uint32_t stage = 0; stage < LW_STAGE_COUNT; stage++)
        is_chosen |= is_defined(source_set, mains[stage].macro);
    for (uint32_t stage = 0; stage < LW_STAGE_COUNT; stage++) {
        const char *macro = mains[stage].macro;
        if (mains[stage].stage == LW_NONE || (is_chosen && !is_defined(source_set, macro)))
            continue;
        lw_shader_part *part = lw_add_part(d, "main", stage);
        // glslang defines GL_VERTEX_SHADER and the like itself.
        if (macro && !is_chosen && !lw_starts_with(macro, "GL_"))
            lw_add_define(d->arena, &part->source_set.defines, macro);
    }
}

const lw_dialect lw_stage_macros = {"glsl", "glsl", recognise, .divide = divide};

// Unlike VERTEX_LIT or COMPUTE_NORMALS, a name such as STAGE_VERTEX can mean nothing but a stage.
static uint32_t stage_of_whole_name(lw_arena *arena, const char *macro)
{
    lw_text rest = {.arena = arena};
    bool says_stage = lw_is_one_of(macro, "VERTEX FRAGMENT");
    for (const char *at = macro; *(at += strspn(at, "_")); at += strcspn(at, "_")) {
        const char *word = lw_strndup(arena, at, strcspn(at, "_"));
        if (lw_is_one_of(word, "STAGE SHADER COMPILING"))
            says_stage = true;
        else if (!lw_is_one_of(word, "IS TYPE"))
            lw_text_put(&rest, word);
    }
    return says_stage ? lw_stage_spelled(arena, lw_text_string(&rest)) : LW_NONE;
}

// In `#if STAGE == STAGE_VERTEX` it is a constant, whose value is unknown.
static bool is_switch(const lw_source *source, uint32_t token)
{
    return lw_token_at(source, token)->in_directive &&
           lw_token_is_one_of(source, token - 1, "if elif ifdef ifndef defined ( ! & |") &&
           (token + 1 == source->tokens.count || lw_token_at(source, token + 1)->starts_line ||
            lw_token_is_one_of(source, token + 1, ") & |"));
}

void lw_guess_stage_macros(lw_arena *arena, lw_shader_part *part)
{
    lw_source_set *source_set = &part->source_set;
    lw_map seen = {.arena = arena};
    lw_strings guessed = {0};
    for (uint32_t copy = 0; copy < source_set->copies.count; copy++) {
        const lw_source *source = lw_source_in(source_set, copy);
        for (uint32_t i = 0; i < source->tokens.count; i++) {
            if (source->tokens.items[i].kind != LW_TOKEN_WORD || !is_switch(source, i))
                continue;
            const char *macro = lw_token_text(arena, source, i);
            uint32_t fresh = seen.count, stage = stage_of_whole_name(arena, macro);
            if (stage == LW_NONE || lw_map_intern_string(&seen, macro, fresh) != fresh)
                continue;
            if (is_defined(source_set, macro))
                return;
            if (stage == part->entry.stage)
                LW_PUSH(arena, guessed, macro);
        }
    }
    for (uint32_t i = 0; i < guessed.count; i++)
        lw_add_define(arena, &source_set->defines, guessed.items[i]);
    if (guessed.count)
        part->assumption = lw_format(arena, "the host defines `%s` for the shaders of that stage",
                                     guessed.items[0]);
}
