// OpenGL's bindless textures, for which glslang makes no SPIR-V. A sampler is then a 64-bit handle
// that may be in a buffer or a variable. So each becomes a uvec2, and a lookup takes it as an index
// into an array of samplers, which is what the hardware does:
//
//   sampler2D map = maps[i];    uvec2 map = maps[i];
//   texture(map, uv)            texture(lanewise_handles_sampler2D[(map).x], uv)

#include "dialects/dialect.h"

#include "isa/spirv/spirv.h"

typedef struct handles {
    lw_arena *arena;
    lw_strings types; // of the samplers that the shader names
    lw_map type_ids;  // from such a type to its index
    lw_map name_ids;  // from a name that is declared as a sampler to its index in `declared`
    lw_ids declared;  // for each such name, its type in the latest declaration
    bool may_diverge; // the shader has asked for handles that differ between lanes
} handles;

// The index of the sampler type that a token spells, or LW_NONE.
static uint32_t type_at(handles *h, const lw_source *source, uint32_t token)
{
    if (!lw_token_starts_any_case(source, token, "sampler") &&
        !lw_token_starts_any_case(source, token, "isampler") &&
        !lw_token_starts_any_case(source, token, "usampler"))
        return LW_NONE;
    const char *word = lw_token_text(h->arena, source, token);
    if (!lw_is_one_of(word + (*word != 's'),
                      "sampler1D sampler2D sampler3D samplerCube sampler1DArray sampler2DArray "
                      "samplerCubeArray sampler2DShadow sampler2DArrayShadow samplerCubeShadow "
                      "samplerCubeArrayShadow sampler2DRect sampler2DMS sampler2DMSArray "
                      "samplerBuffer"))
        return LW_NONE;
    uint32_t id = lw_map_intern_string(&h->type_ids, word, h->types.count);
    if (id == h->types.count)
        LW_PUSH(h->arena, h->types, word);
    return id;
}

// Notes each name of `sampler2D a, b[2]`.
static void note_declaration(handles *h, const lw_source *source, uint32_t token, uint32_t type)
{
    while (lw_is_declared_at(source, ++token)) {
        uint32_t id = lw_map_intern_string(&h->name_ids, lw_token_text(h->arena, source, token++),
                                           h->declared.count);
        if (id == h->declared.count)
            LW_PUSH(h->arena, h->declared, type);
        h->declared.items[id] = type;
        if (lw_token_is(source, token, "["))
            token = lw_token_skip_group(source, token);
        if (!lw_token_is(source, token, ","))
            return;
    }
}

// A uvec2 has no binding, and no default for the extension's qualifiers.
static void drop_layout(handles *h, lw_source_copy *copy, uint32_t uniform)
{
    const lw_source *source = copy->file->source;
    uint32_t open =
        lw_token_is(source, uniform - 1, ")") ? lw_token_partner(source, uniform - 1) : 0;
    for (uint32_t i = open - 1; lw_token_is(source, open - 1, "layout") && i < uniform; i++)
        lw_replace_token(h->arena, copy, i, "");
}

static void index_array(handles *h, lw_source_copy *copy, uint32_t open)
{
    const lw_source *source = copy->file->source;
    // A macro's parameter has no declaration, and is taken to have the first type.
    uint32_t type = 0, end = open + 1;
    for (; end < source->tokens.count && !lw_token_is_one_of(source, end, ", ) ;");
         end = lw_token_skip_group(source, end)) {
        const lw_token *token = lw_token_at(source, end);
        uint32_t name = lw_map_get(&h->name_ids, source->text + token->offset, token->size),
                 constructed = type_at(h, source, end);
        if (name != LW_NONE)
            type = h->declared.items[name];
        else if (constructed != LW_NONE)
            type = constructed;
    }
    if (!lw_token_is_one_of(source, end, ", )"))
        return;
    lw_replace_token(h->arena, copy, open,
                     lw_format(h->arena, "(" LW_SPIRV_HANDLES "%s[%s((", h->types.items[type],
                               h->may_diverge ? "nonuniformEXT" : ""));
    lw_replace_token(h->arena, copy, end, lw_token_is(source, end, ",") ? ").x)]," : ").x)])");
}

static bool is_lookup(const lw_source_set *source_set, lw_arena *arena, const lw_source *source,
                      uint32_t token)
{
    if (!lw_token_is(source, token + 1, "(") || !lw_token_starts_any_case(source, token, "tex"))
        return false;
    const char *word = lw_token_text(arena, source, token);
    return (lw_starts_with(word, "texture") || lw_starts_with(word, "texelFetch")) &&
           !lw_shader_has_function(source_set, word) && !lw_shader_defines(source_set, word);
}

static void replace_types(handles *h, lw_source_copy *copy)
{
    const lw_source *source = copy->file->source;
    for (uint32_t i = 0; i < source->tokens.count; i++) {
        uint32_t type = type_at(h, source, i);
        if (type != LW_NONE) {
            note_declaration(h, source, i, type);
            lw_replace_token(h->arena, copy, i, "uvec2");
        } else if (lw_token_is(source, i, "uniform") &&
                   (lw_token_is(source, i + 1, ";")
                        ? lw_token_is_one_of(source, i - 2, "bindless_sampler bound_sampler")
                        : type_at(h, source, i + 1) != LW_NONE)) {
            drop_layout(h, copy, i);
        }
    }
}

// Declarations are noted again on the way, so that a name has the type of the nearest one.
static void replace_lookups(handles *h, const lw_source_set *source_set, lw_source_copy *copy)
{
    const lw_source *source = copy->file->source;
    lw_map seen = {.arena = h->arena}; // from a word to whether it is a built-in lookup
    for (uint32_t i = 0; h->types.count && i < source->tokens.count; i++) {
        uint32_t type = type_at(h, source, i);
        if (type != LW_NONE)
            note_declaration(h, source, i, type);
        if (!lw_token_is(source, i + 1, "("))
            continue;
        const char *word = lw_token_text(h->arena, source, i);
        if (lw_map_get_string(&seen, word) == LW_NONE)
            lw_map_intern_string(&seen, word, is_lookup(source_set, h->arena, source, i));
        if (lw_map_get_string(&seen, word))
            index_array(h, copy, i + 1);
    }
}

bool lw_index_bindless_textures(lw_arena *arena, lw_shader_part *part, const lw_problem *rejection)
{
    static const char *const extensions[][2] = {
        {"GL_ARB_bindless_texture", "GL_EXT_nonuniform_qualifier"},
        {"GL_NV_bindless_texture", "GL_EXT_nonuniform_qualifier"},
        {"GL_NV_gpu_shader5", "GL_EXT_shader_explicit_arithmetic_types"},
    };
    lw_source_set *source_set = &part->source_set;
    uint32_t rejected = lw_rejected_copy(part, rejection);
    if (rejected == LW_NONE)
        return false;
    const lw_source *source = lw_source_in(source_set, rejected);
    uint32_t name = lw_token_near(source, rejection->line, 0) + 2;
    if (!lw_token_is_one_of(source, name,
                            "GL_ARB_bindless_texture GL_NV_bindless_texture GL_NV_gpu_shader5") ||
        lw_replacement_of(&source_set->copies.items[rejected], name) ||
        !lw_shader_uses(source_set, "GL_ARB_bindless_texture GL_NV_bindless_texture"))
        return false;
    handles h = {.arena = arena,
                 .type_ids.arena = arena,
                 .name_ids.arena = arena,
                 .may_diverge = lw_shader_uses(source_set, "GL_NV_gpu_shader5 nonuniformEXT")};
    lw_detach_copies(arena, part);
    for (uint32_t id = 0; id < source_set->copies.count; id++) {
        replace_types(&h, &source_set->copies.items[id]);
        for (size_t i = 0; i < LW_COUNT(extensions); i++) {
            lw_ids uses = lw_uses_of(lw_source_in(source_set, id), extensions[i][0]);
            for (uint32_t k = 0; k < uses.count; k++)
                lw_replace_token(arena, &source_set->copies.items[id], uses.items[k],
                                 extensions[i][1]);
        }
    }
    for (uint32_t id = 0; id < source_set->copies.count; id++)
        replace_lookups(&h, source_set, &source_set->copies.items[id]);
    for (uint32_t i = 0; i < h.types.count; i++)
        lw_add_to_preamble(arena, part,
                           lw_format(arena, "uniform %s " LW_SPIRV_HANDLES "%s[];",
                                     h.types.items[i], h.types.items[i]));
    return true;
}
