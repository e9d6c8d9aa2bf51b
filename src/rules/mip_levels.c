// A shader does not say how many mip levels a texture has, but it often shows signs that there is
// only one. A wrong derivative then picks the same level as a right one.

#include "rules/rule.h"

#include <ctype.h>
#include <string.h>

enum {
    MOST_STEPS = 512 // nodes looked at for one sample's coordinates
};

// Whether `word`, in lower case, is a whole word of a name such as `g_BRDFLut` or `ssao_map`.
static bool has_word(const char *name, const char *word)
{
    size_t size = strlen(word);
    for (const unsigned char *first = (const unsigned char *)name, *at = first; *at; at++) {
        if (!lw_starts_with_any_case((const char *)at, word))
            continue;
        bool starts = at == first || !isalpha(at[-1]) || isupper(*at),
             ends = !islower(at[size]) || (at[size] == 's' && !islower(at[size + 1]));
        if (starts && ends)
            return true;
    }
    return false;
}

static bool is_named_as_one_level(const char *name)
{
    static const char *const words[] = {"shadow", "shadowmap",  "depth",   "depthmap", "gbuffer",
                                        "lut",    "irradiance", "history", "ssao"};
    for (size_t i = 0; name && i < LW_COUNT(words); i++)
        if (has_word(name, words[i]))
            return true;
    return false;
}

typedef struct coordinate_search {
    lw_facts *facts;
    int left;
    bool from_position, from_other;
} coordinate_search;

static bool varies_in_quad(const lw_facts *facts, uint32_t node)
{
    return lw_verdict_of(facts->scenarios[0].values[node], LW_QUAD) != LW_UNIFORM;
}

// Whether it multiplies two per-pixel values or divides by one, as a ray or a perspective does.
static bool bends_coordinates(const lw_facts *facts, uint32_t node)
{
    lw_opcode opcode = lw_node_at(facts->ssa, node)->opcode;
    const uint32_t *sources = lw_sources(facts->ssa, node);
    if (opcode == LW_OP_FMUL || opcode == LW_OP_FMA)
        return varies_in_quad(facts, sources[0]) && varies_in_quad(facts, sources[1]);
    return opcode == LW_OP_FDIV && varies_in_quad(facts, sources[1]);
}

// Notes whether a value follows the pixel's position, and anything else that differs by pixel.
static void find_inputs(coordinate_search *s, uint32_t node)
{
    const lw_ssa *ssa = s->facts->ssa;
    const lw_node *n = lw_node_at(ssa, node);
    uint32_t axis = 0;
    if (!lw_facts_visit(s->facts, node) || !varies_in_quad(s->facts, node))
        return;
    lw_origin origin = lw_node_origin(ssa, node, &axis);
    if ((origin == LW_ORIGIN_PIXEL_POSITION || origin == LW_ORIGIN_GLOBAL_ID) && axis < 2)
        s->from_position = true;
    else if (lw_node_load(ssa, node, &axis) != LW_NONE || lw_takes_handle(n->opcode) ||
             bends_coordinates(s->facts, node) || --s->left < 0)
        s->from_other = true;
    else
        for (uint32_t i = 0; i < n->source_count; i++)
            find_inputs(s, lw_sources(ssa, node)[i]);
}

// A texture that lies flat on the screen is a render target, or a pattern such as noise.
static bool is_in_screen_space(lw_facts *facts, uint32_t sample)
{
    coordinate_search s = {.facts = facts, .left = MOST_STEPS};
    lw_facts_begin_walk(facts);
    for (uint32_t i = 0; i < lw_node_op(facts->ssa, sample)->image.coordinates; i++)
        find_inputs(&s, lw_sources(facts->ssa, sample)[i + 2]);
    return s.from_position && !s.from_other;
}

const char *lw_sign_of_one_mip_level(lw_lint *lint, uint32_t sample)
{
    const lw_ssa *ssa = lint->facts->ssa;
    uint32_t id = lw_node_at(ssa, sample)->object;
    const lw_object *texture = id == LW_NONE ? &(lw_object){0} : &ssa->module->objects.items[id];
    if (lw_site_of_call(lint, sample, "SampleCmp SampleCmpBias").span.source)
        return "a texture that is sampled with a comparison";
    if (is_named_as_one_level(texture->name))
        return lw_format(lint->arena, "a texture with a name like `%s`", texture->name);
    if (texture->dimensions == 3 && !(texture->flags & LW_LAYERED))
        return "a 3D texture";
    if (is_in_screen_space(lint->facts, sample))
        return "a texture that is sampled by the pixel's position";
    return NULL;
}
