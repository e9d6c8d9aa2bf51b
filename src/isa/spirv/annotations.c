// Names, decorations and source positions: what a module says about its ids.

#include "isa/spirv/reader.h"

#include <spirv/unified1/NonSemanticShaderDebugInfo100.h>
#include <string.h>

const spv_annotations spv_no_annotations = {NULL,    0,       LW_NONE, LW_NONE, LW_NONE, LW_NONE,
                                            LW_NONE, LW_NONE, LW_NONE, LW_NONE, LW_NONE};

static const char *read_name(spv_reader *r)
{
    const char *name = spv_string(r);
    if (lw_starts_with(name, LW_SPIRV_HANDLES))
        return lw_format(r->module->arena, "%s(handle)", name + strlen(LW_SPIRV_HANDLES));
    if (lw_starts_with(name, LW_SPIRV_RENAMED))
        name += strlen(LW_SPIRV_RENAMED);
    return *name ? name : NULL;
}

// Members are annotated before their structure is declared, so their notes wait on its id.
static spv_annotations *member_notes(spv_reader *r)
{
    spv_id *id = spv_next_id(r);
    uint32_t index = spv_word(r);
    for (uint32_t i = id->members.count; i--;)
        if (id->members.items[i].index == index)
            return &id->members.items[i].notes;
    LW_PUSH(r->scratch, id->members, (spv_member_annotations){index, spv_no_annotations});
    return &LW_LAST(id->members).notes;
}

void spv_note_name(spv_reader *r)
{
    spv_id *id = spv_next_id(r);
    id->notes.name = read_name(r);
    r->has_names = true;
}

void spv_note_member(spv_reader *r)
{
    spv_annotations *notes = member_notes(r);
    if (r->opcode == SpvOpMemberName)
        notes->name = read_name(r);
    else
        spv_read_decoration(r, notes);
}

void spv_note_decoration(spv_reader *r)
{
    spv_read_decoration(r, &spv_next_id(r)->notes);
}

static void inherit(uint32_t *number, uint32_t from)
{
    if (from != LW_NONE)
        *number = from;
}

void spv_note_group(spv_reader *r)
{
    spv_annotations group = spv_next_id(r)->notes;
    while (spv_more(r)) {
        spv_annotations *notes =
            r->opcode == SpvOpGroupDecorate ? &spv_next_id(r)->notes : member_notes(r);
        notes->flags |= group.flags;
        inherit(&notes->builtin, group.builtin);
        inherit(&notes->spec_id, group.spec_id);
        inherit(&notes->rounding, group.rounding);
        inherit(&notes->unknown_decoration, group.unknown_decoration);
        inherit(&notes->set, group.set);
        inherit(&notes->binding, group.binding);
        inherit(&notes->offset, group.offset);
        inherit(&notes->array_stride, group.array_stride);
        inherit(&notes->matrix_stride, group.matrix_stride);
    }
}

void spv_note_capability(spv_reader *r)
{
    if (spv_word(r) == SPV_CAPABILITY_DESCRIPTOR_HEAP)
        r->module->flags |= LW_DESCRIPTORS_MAY_DIVERGE;
}

void spv_note_string(spv_reader *r)
{
    spv_id *id =
        spv_claim(r, spv_word(r), r->opcode == SpvOpString ? SPV_STRING : SPV_INSTRUCTION_SET);
    id->string = spv_string(r);
    id->index = LW_NONE;
}

static spv_id *next_string(spv_reader *r)
{
    spv_id *id = spv_next_id(r);
    if (id->kind == SPV_STRING)
        return id;
    spv_fail(r, "names an id that is not a string");
    return NULL;
}

static uint32_t next_file(spv_reader *r)
{
    spv_id *id = next_string(r);
    if (!id)
        return LW_NONE;
    if (id->index != LW_NONE)
        return id->index;
    lw_bytes key = {id->string, strlen(id->string)};
    id->index = lw_find_built_file(r->builder, key);
    if (id->index == LW_NONE)
        id->index = lw_build_file(r->builder, key, (lw_file){.path = id->string});
    return id->index;
}

static void begin_source(spv_reader *r)
{
    r->last_source = next_file(r);
    r->source_text = (lw_text){.arena = r->module->arena};
}

static void add_source(spv_reader *r, const char *text)
{
    if (r->last_source == LW_NONE || !*text)
        return;
    // For SPIR-V 1.0, glslang puts its options in front of the text and then resets the line.
    const char *reset = strstr(text, "#line 1\n");
    if (!r->source_text.size && reset && lw_starts_with(text, "// OpModuleProcessed"))
        text = reset + strlen("#line 1\n");
    lw_text_put(&r->source_text, text);
    r->module->files.items[r->last_source].text = lw_text_string(&r->source_text);
}

void spv_note_source(spv_reader *r)
{
    uint32_t language = spv_word(r);
    spv_word(r);
    r->from_slang = language == SPV_SOURCE_LANGUAGE_SLANG;
    if (language == SpvSourceLanguageGLSL || language == SpvSourceLanguageESSL)
        r->module->flags |= LW_FROM_GLSL;
    if (language == SpvSourceLanguageHLSL || language == SPV_SOURCE_LANGUAGE_SLANG)
        r->module->flags |= LW_REGISTER_BINDINGS;
    if (spv_more(r))
        begin_source(r);
    if (spv_more(r))
        add_source(r, spv_string(r));
}

void spv_note_more_source(spv_reader *r)
{
    add_source(r, spv_string(r));
}

// A line formally ends with its block. It is kept until the next one, because compilers often
// leave it out where it has not changed.
void spv_note_line(spv_reader *r)
{
    r->location = (lw_location){0};
    if (r->opcode == SpvOpNoLine)
        return;
    r->location.file = next_file(r);
    r->location.line = spv_word(r);
    r->location.column = spv_word(r);
}

static void add_debug_text(spv_reader *r)
{
    const spv_id *text = spv_more(r) ? next_string(r) : NULL;
    if (text)
        add_source(r, text->string);
}

void spv_note_debug_info(spv_reader *r, uint32_t instruction)
{
    spv_id *result = spv_claim(r, r->result, SPV_OTHER);
    if (instruction == NonSemanticShaderDebugInfo100DebugSource) {
        begin_source(r);
        result->kind = SPV_DEBUG_SOURCE;
        result->index = r->last_source;
        add_debug_text(r);
    } else if (instruction == NonSemanticShaderDebugInfo100DebugSourceContinued) {
        add_debug_text(r);
    } else if (instruction == NonSemanticShaderDebugInfo100DebugNoLine) {
        r->location = (lw_location){0};
    } else if (instruction == NonSemanticShaderDebugInfo100DebugLine) {
        const spv_id *source = spv_next_id(r);
        if (source->kind != SPV_DEBUG_SOURCE)
            spv_fail(r, "names an id that is not a DebugSource");
        r->location.file = source->index;
        r->location.line = spv_next_constant(r);
        spv_word(r); // the last line
        r->location.column = spv_next_constant(r);
    }
}
