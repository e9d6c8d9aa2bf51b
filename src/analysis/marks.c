// Vulkan wants NonUniform on the operand of the access itself: the pointer, image or sampled image
// (VUID-RuntimeSpirv-subgroupSize-10149). glslang decorates every value that GLSL's rules carry the
// mark to, so GLSL is judged by its decorations, like any other module.
//
// HLSL and Slang are judged by the marks as they were written, because the user's own compiler may
// not be the one that lanewise ran. docs/rules/non-uniform-resource-index.md has the table of what
// each compiler keeps.

#include "analysis/marks.h"

enum {
    MOST_COPIES = 256
};

// The chain of copies, with at most one conversion, that leads back from an index toward a mark.
typedef struct copies {
    uint32_t end;         // the MARK, or else the operation at which the copies end
    const char *variable; // the first variable that held the value, or NULL
    bool stored;          // the value went through a variable
    bool passed;          // the value was passed to or returned from a function
    bool converted;       // the chain has a conversion
    bool from_float;      // that conversion is from a float
} copies;

static bool is_conversion(uint32_t opcode)
{
    return opcode == LW_OP_ZEXT || opcode == LW_OP_SEXT || opcode == LW_OP_FTOU ||
           opcode == LW_OP_FTOS;
}

// Slang passes a resource by passing its index, and repeats the subscript, with no line, inside the
// function. The subscript was then written in a caller.
static bool is_written_in(const lw_ssa *ssa, uint32_t subscript, uint32_t context, bool from_source)
{
    const lw_node *n = lw_node_at(ssa, subscript);
    bool moved = from_source && !ssa->module->insns.items[n->insn].location.line;
    uint32_t at = n->context;
    while (moved && at != context && at != LW_NONE)
        at = ssa->contexts.items[at].parent;
    return at == context;
}

static copies follow_copies(const lw_ssa *ssa, const lw_subscript *subscript, bool from_source)
{
    copies c = {.end = subscript->index};
    for (int left = MOST_COPIES; left; left--) {
        const lw_node *n = lw_node_at(ssa, c.end);
        bool converts = is_conversion(n->opcode) && !c.converted;
        // Slang names a value after the variable that holds it, and leaves the variable out.
        c.stored |= n->opcode == LW_OP_MOV || n->name;
        c.variable = n->name ? n->name : c.variable;
        c.passed |=
            n->flags & LW_NODE_ARGUMENT ||
            (n->insn != LW_NONE && !is_written_in(ssa, subscript->node, n->context, from_source));
        if (n->opcode != LW_OP_MOV && n->opcode != LW_OP_LEAVE && !converts)
            break;
        c.converted |= converts;
        c.from_float |= lw_opcodes[n->opcode].real;
        c.end = lw_sources(ssa, c.end)[0];
    }
    return c;
}

static bool is_mark(const lw_ssa *ssa, uint32_t node)
{
    return lw_node_at(ssa, node)->opcode == LW_OP_MARK;
}

// For an index that is no copy of a marked value, though it may be computed from one.
static lw_mark_path lost_in_operation(lw_facts *facts, const lw_subscript *subscript, bool certain)
{
    uint32_t mark = lw_find_mark(facts, subscript->index);
    return (lw_mark_path){mark == LW_NONE ? LW_MARK_MISSING : LW_MARK_LOST_IN_OPERATION,
                          certain || mark == LW_NONE, mark, NULL};
}

static lw_mark_path follow_in_source(lw_facts *facts, lw_mark_rules rules,
                                     const lw_subscript *subscript)
{
    const lw_ssa *ssa = facts->ssa;
    if (subscript->handle_mark != LW_NONE)
        return (lw_mark_path){.fate = LW_MARK_ARRIVES};
    copies c = follow_copies(ssa, subscript, true);
    if (!is_mark(ssa, c.end))
        return lost_in_operation(facts, subscript, false);
    // In Slang a descriptor handle is a vector too.
    if (ssa->module->insns.items[lw_node_at(ssa, c.end)->insn].op_count > 1)
        return (lw_mark_path){LW_MARK_LOST_IN_VECTOR, false, c.end, NULL};
    if (c.from_float && rules == LW_MARKS_OF_SLANG)
        return lost_in_operation(facts, subscript, false);
    if (c.passed && rules != LW_MARKS_OF_DXIL)
        return (lw_mark_path){LW_MARK_LOST_IN_CALL, false, c.end, NULL};
    if (c.stored && rules == LW_MARKS_OF_VULKAN_HLSL)
        return (lw_mark_path){LW_MARK_LOST_IN_VARIABLE, false, c.end, c.variable};
    return (lw_mark_path){.fate = LW_MARK_ARRIVES};
}

// The resource was marked, but an image instruction may be given an unmarked copy of it.
static lw_mark_path follow_image(const lw_ssa *ssa, const lw_subscript *subscript, uint32_t access)
{
    const lw_node *n = lw_node_at(ssa, access), *mark = lw_node_at(ssa, subscript->handle_mark);
    // A resource in a variable means that DXC has yet to legalise the module.
    if (mark->insn == n->insn || subscript->handle_stored)
        return (lw_mark_path){.fate = LW_MARK_ARRIVES};
    if (mark->context != n->context)
        return (lw_mark_path){LW_MARK_LOST_IN_CALL, true, subscript->handle_mark, NULL};
    if (n->opcode == LW_OP_QUERY)
        return (lw_mark_path){.fate = LW_MARK_ARRIVES};
    // Mesa looks through the pair when it samples, but not when it takes the image out again.
    const uint32_t *handles = lw_sources(ssa, access);
    bool samples_pair = lw_node_at(ssa, handles[0])->number != lw_node_at(ssa, handles[1])->number;
    bool paired = samples_pair || ssa->module->flags & LW_FROM_GLSL;
    return (lw_mark_path){paired ? LW_MARK_LOST_IN_SAMPLER : LW_MARK_LOST_IN_MODULE, !samples_pair,
                          subscript->handle_mark, NULL};
}

// Whether the module gives the subscript the mark's own result. The view no longer shows a variable
// between them if that has no name.
static bool takes_directly(const lw_ssa *ssa, uint32_t subscript, uint32_t mark)
{
    lw_operand index = lw_op_sources(ssa->module, lw_node_op(ssa, subscript))[1],
               marked = lw_op_results(ssa->module, lw_node_op(ssa, mark))[0];
    return index.kind == marked.kind && index.id == marked.id;
}

static lw_mark_path follow_in_module(lw_facts *facts, const lw_subscript *subscript,
                                     uint32_t access)
{
    const lw_ssa *ssa = facts->ssa;
    // IR text of this kind cannot show that a mark is lost, so any mark is taken to arrive.
    if (ssa->module->flags & LW_PARTIAL_MARKS && subscript->marked)
        return (lw_mark_path){.fate = LW_MARK_ARRIVES};
    const lw_node *n = lw_node_at(ssa, access);
    bool image = n->opcode == LW_OP_IMAGE_READ || n->opcode == LW_OP_IMAGE_WRITE;
    if (subscript->handle_mark != LW_NONE)
        return image || n->opcode == LW_OP_QUERY ? follow_image(ssa, subscript, access)
                                                 : (lw_mark_path){.fate = LW_MARK_ARRIVES};
    copies c = follow_copies(ssa, subscript, false);
    if (!is_mark(ssa, c.end) || c.converted)
        return lost_in_operation(facts, subscript, true);
    if (c.passed)
        return (lw_mark_path){LW_MARK_LOST_IN_CALL, true, c.end, NULL};
    if (!takes_directly(ssa, subscript->node, c.end))
        return (lw_mark_path){LW_MARK_LOST_IN_VARIABLE, true, c.end, c.variable};
    // The subscript itself is marked. glslang still leaves the pointer of an atomic or of
    // `length()` undecorated, which no change to the source would mend.
    bool is_atomic = ssa->module->insns.items[n->insn].properties & LW_INSN_SPIRV_ATOMIC;
    if (ssa->module->flags & LW_FROM_GLSL && (n->opcode == LW_OP_QUERY || is_atomic))
        return (lw_mark_path){.fate = LW_MARK_ARRIVES};
    // glslang passes a resource to a function as an undecorated pointer.
    if (n->context != lw_node_at(ssa, subscript->node)->context)
        return (lw_mark_path){LW_MARK_LOST_IN_CALL, true, c.end, NULL};
    // For a buffer, Mesa takes the mark from the index.
    return (lw_mark_path){LW_MARK_LOST_IN_MODULE, image, c.end, NULL};
}

lw_mark_path lw_follow_mark(lw_facts *facts, lw_mark_rules rules, const lw_subscript *subscript,
                            uint32_t access)
{
    return rules == LW_MARKS_OF_SPIRV ? follow_in_module(facts, subscript, access)
                                      : follow_in_source(facts, rules, subscript);
}
