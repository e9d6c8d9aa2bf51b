// An entry point is a function that an attribute marks as one, or `main`, or a function that
// nothing calls and whose parameters and result all have semantics. Its stage follows from those.

#include "source/entry_points.h"

#include <string.h>

static const char *const stage_words[LW_STAGE_COUNT] = {
    [LW_STAGE_COMPUTE] = "cs comp compute csh",
    [LW_STAGE_VERTEX] = "vs vert vertex vsh",
    [LW_STAGE_HULL] = "hs tesc hull tesscontrol",
    [LW_STAGE_DOMAIN] = "ds tese domain tesseval",
    [LW_STAGE_GEOMETRY] = "gs geom geometry gsh",
    [LW_STAGE_PIXEL] = "ps fs frag pixel fragment psh fsh",
    [LW_STAGE_TASK] = "as task amplification",
    [LW_STAGE_MESH] = "ms mesh",
    [LW_STAGE_RAY_GENERATION] = "rgen raygen raygeneration",
    [LW_STAGE_INTERSECTION] = "rint intersection",
    [LW_STAGE_ANY_HIT] = "rahit anyhit",
    [LW_STAGE_CLOSEST_HIT] = "rchit closesthit closest",
    [LW_STAGE_MISS] = "rmiss miss",
    [LW_STAGE_CALLABLE] = "rcall callable",
};

uint32_t lw_stage_named(const char *word)
{
    static const char profile_letters[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
    char lower[24] = {0};
    size_t size = strcspn(word, "_");
    if (size >= sizeof lower || (word[size] && (word[size + 1] < '0' || word[size + 1] > '9' ||
                                                word[strspn(word, profile_letters)])))
        return LW_NONE;
    for (size_t i = 0; i < size; i++)
        lower[i] = (char)(word[i] | 0x20);
    for (uint32_t stage = 0; size && stage < LW_STAGE_COUNT; stage++)
        if (lw_is_one_of(lower, stage_words[stage]))
            return stage;
    return LW_NONE;
}

static bool is_capital(char c)
{
    return c >= 'A' && c <= 'Z';
}

// `SkyPS`, `PSMain`, `psMain`, `main_ps`, `skyPS_depthonly`
static uint32_t stage_in_name(lw_arena *arena, const char *name)
{
    size_t size = strlen(name);
    const char *tail = name + size;
    while (tail > name && !strchr("._-", tail[-1]))
        tail--;
    if (lw_stage_named(tail) != LW_NONE)
        return lw_stage_named(tail);
    if (size > 2 && name[size - 1] == 'S' && is_capital(name[size - 2]))
        return lw_stage_named(name + size - 2);
    uint32_t stage = size > 2 && (is_capital(name[2]) || name[2] == '_')
                         ? lw_stage_named(lw_strndup(arena, name, 2))
                         : LW_NONE;
    const char *variant = strstr(name, "S_");
    if (stage == LW_NONE && variant && variant > name + 1 && is_capital(variant[-1]) &&
        !is_capital(variant[-2]))
        return lw_stage_named(lw_strndup(arena, variant - 1, 2));
    return stage;
}

uint32_t lw_stage_of_file(lw_arena *arena, const char *name)
{
    const char *dot = strrchr(name, '.');
    if (!dot)
        return LW_NONE;
    if (lw_stage_named(dot + 1) != LW_NONE)
        return lw_stage_named(dot + 1);
    return stage_in_name(arena, lw_strndup(arena, name, (size_t)(dot - name)));
}

uint32_t lw_glsl_stage(lw_arena *arena, const lw_source *source, uint32_t file_stage)
{
    uint32_t guess = LW_NONE;
    for (uint32_t i = 0; i < source->tokens.count; i++) {
        if (lw_token_is_directive(source, i, "pragma") &&
            lw_token_is(source, i + 2, "shader_stage"))
            return lw_stage_named(lw_token_text(arena, source, i + 4));
        if (guess == LW_NONE && lw_token_is_one_of(source, i, "local_size_x local_size_x_id"))
            guess = LW_STAGE_COMPUTE;
        if (guess == LW_NONE && lw_token_is(source, i, "gl_Position"))
            guess = LW_STAGE_VERTEX;
        if (guess == LW_NONE && lw_token_is_one_of(source, i, "gl_FragCoord gl_FragDepth discard"))
            guess = LW_STAGE_PIXEL;
    }
    return file_stage != LW_NONE ? file_stage : guess;
}

enum semantics {
    ANY_SEMANTIC = 1 << 0,
    TARGET = 1 << 1, // SV_Target, SV_Depth or SV_Coverage
    POSITION = 1 << 2,
    VERTEX_ID = 1 << 3,
    THREAD_ID = 1 << 4,
};

typedef struct function {
    uint32_t start, name, body, end; // tokens: of the declaration, its name, `{` and `}`
    const char *prefix;              // its namespaces, as in `a::b::`
} function;

typedef struct scanner {
    lw_arena *arena;
    const lw_source *source;
    lw_map structs; // name to its semantics
    lw_map calls;   // names that are followed by `(` in a body, or quoted in an attribute
    LW_VEC(function) functions;
    bool unclosed;       // a brace is never closed
    lw_strings prefixes; // of the namespaces that are open
} scanner;

static bool is_word(const scanner *s, uint32_t token, const char *word)
{
    return lw_token_at(s->source, token)->size == strlen(word) &&
           lw_token_starts_folded(s->source, token, word);
}

static uint32_t look_up(const scanner *s, const lw_map *map, uint32_t token)
{
    const lw_token *t = lw_token_at(s->source, token);
    return lw_map_get(map, s->source->text + t->offset, t->size);
}

static uint32_t semantic_at(const scanner *s, uint32_t token)
{
    if (lw_token_starts_folded(s->source, token, "SV_Target") ||
        lw_token_starts_folded(s->source, token, "SV_Depth") || is_word(s, token, "SV_Coverage"))
        return ANY_SEMANTIC | TARGET;
    if (is_word(s, token, "SV_Position"))
        return ANY_SEMANTIC | POSITION;
    if (is_word(s, token, "SV_VertexID"))
        return ANY_SEMANTIC | VERTEX_ID;
    return lw_token_starts_folded(s->source, token, "SV_Group") ||
                   is_word(s, token, "SV_DispatchThreadID")
               ? ANY_SEMANTIC | THREAD_ID
               : ANY_SEMANTIC;
}

// The semantics written in a range of tokens, and those of the structures that it names.
static uint32_t semantics_in(const scanner *s, uint32_t first, uint32_t end)
{
    uint32_t found = 0;
    for (uint32_t i = first; i < end; i++) {
        if (lw_token_at(s->source, i)->kind != LW_TOKEN_WORD)
            continue;
        if (lw_token_is(s->source, i - 1, ":") && !lw_token_is(s->source, i - 2, ":") &&
            !lw_token_is(s->source, i + 1, "("))
            found |= semantic_at(s, i);
        else if (look_up(s, &s->structs, i) != LW_NONE)
            found |= look_up(s, &s->structs, i);
    }
    return found;
}

static void note_struct(scanner *s, uint32_t name, uint32_t body, uint32_t end)
{
    uint32_t found =
        name + 2 < body ? semantics_in(s, name + 3, body) | look_up(s, &s->structs, name + 2) : 0;
    found = found == LW_NONE ? 0 : found;
    for (uint32_t first = body + 1, i = first; i < end; i++) {
        if (lw_token_is(s->source, i, "{")) // a method
            i = LW_MIN(lw_token_partner(s->source, i), end);
        else if (lw_token_is(s->source, i, ";"))
            found |= semantics_in(s, first, i);
        else
            continue;
        first = i + 1;
    }
    lw_map_intern_string(&s->structs, lw_token_text(s->arena, s->source, name), found);
}

// A declaration runs from `start` to a `{` at `body`. Returns whether to look inside it.
static bool note_declaration(scanner *s, uint32_t start, uint32_t body, uint32_t end)
{
    const lw_source *source = s->source;
    for (uint32_t i = start; i < body; i++) {
        if (lw_token_at(source, i)->in_directive)
            continue;
        if (lw_token_is(source, i, "[")) {
            i = LW_MIN(lw_token_partner(source, i), body);
        } else if (lw_token_is(source, i, "namespace")) {
            LW_PUSH(s->arena, s->prefixes,
                    lw_format(s->arena, "%s%s::", LW_LAST(s->prefixes),
                              lw_token_text(s->arena, source, i + 1)));
            return true;
        } else if (lw_token_is(source, i, "struct")) {
            note_struct(s, i + 1, body, end);
            return false;
        } else if (lw_token_is_one_of(source, i, "= cbuffer tbuffer")) {
            return false;
        } else if (lw_token_is(source, i, "(") && lw_token_partner(source, i) < body) {
            // An unexpanded macro before the return type looks like a function too.
            uint32_t after = lw_token_partner(source, i) + 1;
            if (i > start && (after == body || lw_token_is(source, after, ":"))) {
                LW_PUSH(s->arena, s->functions,
                        (function){start, i - 1, body, end, LW_LAST(s->prefixes)});
                return false;
            }
            i = after - 1;
        }
    }
    return false;
}

static void scan(scanner *s)
{
    const lw_source *source = s->source;
    for (uint32_t start = 0, i = 0; i < source->tokens.count; i++) {
        if (lw_token_at(source, i)->in_directive) {
            start += start == i;
        } else if (lw_token_is(source, i, "{")) {
            uint32_t end = LW_MIN(lw_token_partner(source, i), source->tokens.count);
            s->unclosed |= end == source->tokens.count;
            if (lw_token_starts_folded(source, start, "technique")) {
                i = end; // it names entry points as if it called them
            } else if (!note_declaration(s, start, i, end)) {
                for (; i < end; i++)
                    if (lw_token_is(source, i + 1, "("))
                        lw_map_intern(&s->calls, source->text + lw_token_at(source, i)->offset,
                                      lw_token_at(source, i)->size, 1);
            }
            start = i + 1;
        } else if (lw_token_is_one_of(source, i, "; }")) {
            s->prefixes.count -= s->prefixes.count > 1 && lw_token_is(source, i, "}");
            if (lw_token_is(source, start, "typedef") && look_up(s, &s->structs, i - 2) != LW_NONE)
                lw_map_intern_string(&s->structs, lw_token_text(s->arena, source, i - 1),
                                     look_up(s, &s->structs, i - 2));
            start = i + 1;
        } else if (is_word(s, i, "patchconstantfunc") && lw_token_at(source, i + 2)->size > 2) {
            lw_map_intern(&s->calls, source->text + lw_token_at(source, i + 2)->offset + 1,
                          lw_token_at(source, i + 2)->size - 2, 1);
        }
    }
}

// The `(` of the function's attribute with this name, or LW_NONE.
static uint32_t attribute(const scanner *s, const function *f, const char *name)
{
    for (uint32_t i = f->start; i < f->name; i++)
        if (is_word(s, i, name) && lw_token_is_one_of(s->source, i - 1, "[ ,") &&
            lw_token_is(s->source, i + 1, "("))
            return i + 1;
    return LW_NONE;
}

static bool mentions(const scanner *s, uint32_t first, uint32_t end, const char *words)
{
    for (uint32_t i = first; i < end; i++)
        if (lw_token_is_one_of(s->source, i, words))
            return true;
    return false;
}

static uint32_t stage_by_attributes(const scanner *s, const function *f, uint32_t file_stage)
{
    uint32_t open = attribute(s, f, "shader");
    if (open != LW_NONE && lw_token_at(s->source, open + 1)->size > 2) {
        const lw_token *quoted = lw_token_at(s->source, open + 1);
        return lw_stage_named(
            lw_strndup(s->arena, s->source->text + quoted->offset + 1, quoted->size - 2));
    }
    if (attribute(s, f, "maxvertexcount") != LW_NONE)
        return LW_STAGE_GEOMETRY;
    if (attribute(s, f, "patchconstantfunc") != LW_NONE ||
        attribute(s, f, "outputcontrolpoints") != LW_NONE)
        return LW_STAGE_HULL;
    if (attribute(s, f, "domain") != LW_NONE)
        return LW_STAGE_DOMAIN;
    if (attribute(s, f, "earlydepthstencil") != LW_NONE)
        return LW_STAGE_PIXEL;
    if (attribute(s, f, "numthreads") == LW_NONE)
        return LW_NONE;
    if (attribute(s, f, "outputtopology") != LW_NONE)
        return LW_STAGE_MESH;
    return mentions(s, f->body, f->end, "DispatchMesh") ||
                   (file_stage == LW_STAGE_TASK && look_up(s, &s->calls, f->name) == LW_NONE &&
                    lw_map_get_string(&s->calls, "DispatchMesh") != LW_NONE)
               ? LW_STAGE_TASK
               : LW_STAGE_COMPUTE;
}

typedef struct signature {
    uint32_t in, out;  // semantics
    bool changes_type; // it returns a structure other than the one it takes
    bool complete;     // nothing in it lacks one
} signature;

static signature signature_of(const scanner *s, const function *f)
{
    uint32_t close = lw_token_partner(s->source, f->name + 1);
    signature result = {.out = semantics_in(s, f->name - 1, f->name) |
                               semantics_in(s, close, f->body)};
    result.changes_type =
        semantics_in(s, f->name - 1, f->name) &&
        !mentions(s, f->name, close, lw_token_text(s->arena, s->source, f->name - 1));
    result.complete = result.out || lw_token_is(s->source, f->name - 1, "void");
    for (uint32_t first = f->name + 2, i = first, depth = 0; i <= close; i++) {
        depth += (uint32_t)(lw_token_is_one_of(s->source, i, "< ( [") -
                            (i < close && lw_token_is_one_of(s->source, i, "> ) ]")));
        if (i < close && (depth || !lw_token_is(s->source, i, ",")))
            continue;
        uint32_t found = semantics_in(s, first, i);
        *(mentions(s, first, i, "out inout") ? &result.out : &result.in) |= found;
        result.complete &= found || i <= first + 1 || mentions(s, first, i, "uniform");
        first = i + 1;
    }
    return result;
}

static uint32_t stage_by_semantics(signature sign)
{
    if (sign.out & TARGET)
        return LW_STAGE_PIXEL;
    if (sign.out & POSITION || sign.in & VERTEX_ID)
        return LW_STAGE_VERTEX;
    // Before tessellation, a vertex shader need not give a position.
    if (sign.in == ANY_SEMANTIC && sign.out == ANY_SEMANTIC && sign.changes_type)
        return LW_STAGE_VERTEX;
    return sign.in & POSITION && !sign.out ? LW_STAGE_PIXEL : LW_NONE;
}

static bool is_listed(const lw_entry_points *found, const char *name)
{
    for (uint32_t i = 0; i < found->count; i++)
        if (lw_equal(found->items[i].name, name))
            return true;
    return false;
}

// What to ask a compiler for when a file is too broken to show its entry points.
static lw_entry_point guess_entry_point(const char *wanted, uint32_t file_stage)
{
    return (lw_entry_point){wanted ? wanted : "main",
                            file_stage == LW_NONE ? LW_STAGE_PIXEL : file_stage, 0};
}

lw_entry_points lw_find_entry_points(lw_arena *arena, const lw_source *source, const char *wanted,
                                     uint32_t file_stage)
{
    scanner s = {
        .arena = arena, .source = source, .structs = {.arena = arena}, .calls = {.arena = arena}};
    LW_PUSH(arena, s.prefixes, "");
    scan(&s);
    lw_entry_points found = {0};
    for (uint32_t i = 0; i < s.functions.count; i++) {
        const function *f = &s.functions.items[i];
        lw_entry_point entry = {lw_token_text(arena, source, f->name),
                                stage_by_attributes(&s, f, file_stage), 0};
        const char *qualified = lw_format(arena, "%s%s", f->prefix, entry.name);
        if ((wanted && !lw_equal(wanted, entry.name) && !lw_equal(wanted, qualified)) ||
            is_listed(&found, qualified))
            continue;
        if (entry.stage == LW_NONE) {
            signature sign = signature_of(&s, f);
            entry.stage = stage_by_semantics(sign);
            // A helper that passes a structure with semantics along is no entry point.
            bool passes_along = sign.in & POSITION && sign.out & POSITION;
            bool likely = entry.stage != LW_NONE && sign.complete && !passes_along &&
                          look_up(&s, &s.calls, f->name) == LW_NONE &&
                          (sign.out || stage_in_name(arena, entry.name) == entry.stage ||
                           file_stage == entry.stage);
            if (!likely && !wanted && !lw_equal(entry.name, "main"))
                continue;
            if (entry.stage == LW_NONE)
                entry.stage =
                    sign.in & THREAD_ID ? LW_STAGE_COMPUTE : stage_in_name(arena, entry.name);
            if (entry.stage == LW_NONE)
                entry.stage = file_stage;
        }
        uint32_t open = attribute(&s, f, "wavesize");
        if (open != LW_NONE && lw_token_is(source, open + 2, ")") &&
            lw_token_is_one_of(source, open + 1, "4 8 16 32 64 128"))
            lw_parse_u32(lw_token_text(arena, source, open + 1), &entry.wave);
        entry.name = qualified;
        LW_PUSH(arena, found, entry);
    }
    // An entry point may be hidden in there. A compile will say where the mistake is.
    if (!found.count && s.unclosed)
        LW_PUSH(arena, found, guess_entry_point(wanted, file_stage));
    return found;
}
