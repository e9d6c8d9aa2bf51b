// Scalar replacement of aggregates. Each scalar of a private variable becomes an SSA variable, so a
// load takes its verdict from what was stored, and each field and component keeps its own verdict.
//
// An access at a run-time index touches every element that it could name. If those are too many,
// the array is smashed: one variable stands for the same field of all its elements.

#include "analysis/ssa/passes.h"

#include "base/integer.h"

enum {
    MOST_CANDIDATES = 32,
    LONGEST_NAMED_STORE = 16, // scalars; a longer copy is not worth a step in the evidence
};

// The offsets that an access can have.
typedef struct offset_set {
    uint32_t offsets[MOST_CANDIDATES];
    uint32_t count;     // 0 when there are too many to list
    uint64_t low, high; // the least and the greatest offset
    uint64_t stride;    // any two offsets differ by a multiple of this; 0 for a constant offset
} offset_set;

// One inlined copy of a private variable.
typedef struct instance {
    uint64_t low, high;       // the range of bytes that is smashed
    uint64_t stride;          // the period of the smashed elements; 0 if none are smashed
    bool written_dynamically; // some store to it has a run-time offset
} instance;

typedef struct splitter {
    lw_builder *builder;
    lw_ssa *ssa;
    instance *instances;
    lw_map cells; // from an instance and an offset to the SSA variable
} splitter;

// An access to a private variable.
typedef struct access {
    uint32_t node, offset, object, instance;
    offset_set possible;
} access;

static void add_dimension(offset_set *r, uint32_t stride, uint32_t count)
{
    r->stride = lw_gcd(r->stride, LW_MAX(stride, 1));
    r->high = count ? LW_MIN(r->high + (uint64_t)stride * (count - 1), UINT32_MAX) : UINT32_MAX;
    if (!count || (uint64_t)r->count * count > MOST_CANDIDATES) {
        r->count = 0;
        return;
    }
    for (uint32_t i = r->count; i < r->count * count; i++)
        r->offsets[i] = r->offsets[i - r->count] + stride;
    r->count *= count;
}

static void find_offsets(const lw_ssa *ssa, uint32_t offset, offset_set *r)
{
    uint64_t base = 0, bits = 0;
    r->offsets[0] = 0;
    r->count = 1;
    r->high = r->stride = 0;
    for (;; offset = lw_sources(ssa, offset)[0]) {
        const lw_node *n = lw_node_at(ssa, offset);
        if (n->opcode == LW_OP_ELEMENT)
            add_dimension(r, lw_node_op(ssa, offset)->array.stride,
                          lw_node_op(ssa, offset)->array.length);
        else if (n->opcode == LW_OP_IADD &&
                 lw_node_constant(ssa, lw_sources(ssa, offset)[1], &bits))
            base += bits;
        else if (n->opcode != LW_OP_MOV)
            break;
    }
    if (lw_node_constant(ssa, offset, &bits)) {
        r->low = (uint32_t)(base + bits);
    } else {
        r->low = 0;
        add_dimension(r, 1, 0);
    }
    r->high += r->low;
    for (uint32_t i = 0; i < r->count; i++)
        r->offsets[i] += (uint32_t)r->low;
}

static bool as_access(const lw_ssa *ssa, uint32_t node, access *a)
{
    const lw_node *n = lw_node_at(ssa, node);
    if (n->opcode != LW_OP_LOAD && n->opcode != LW_OP_STORE)
        return false;
    uint32_t root = lw_sources(ssa, node)[0];
    while (lw_node_at(ssa, root)->opcode == LW_OP_MOV ||
           lw_node_at(ssa, root)->opcode == LW_OP_MARK)
        root = lw_sources(ssa, root)[0];
    const lw_node *handle = lw_node_at(ssa, root);
    if (handle->opcode != LW_OP_OBJECT ||
        !lw_space_is_private(ssa->module->objects.items[handle->object].space))
        return false;
    // In machine code, pointers may alias any part of the stack except the spill slots.
    if (lw_is_machine_code(ssa) &&
        !(ssa->module->objects.items[handle->object].flags & LW_INTERNAL))
        return false;
    a->node = node;
    a->offset = lw_sources(ssa, node)[1];
    a->object = handle->object;
    a->instance = (uint32_t)handle->bits;
    find_offsets(ssa, a->offset, &a->possible);
    return true;
}

static void note_access(splitter *s, const access *a)
{
    instance *in = &s->instances[a->instance];
    in->written_dynamically |=
        a->possible.stride && lw_node_at(s->ssa, a->node)->opcode == LW_OP_STORE;
    if (a->possible.count)
        return;
    const lw_op *op = lw_node_op(s->ssa, a->node);
    uint64_t size =
        op->opcode == LW_OP_STORE ? (uint64_t)(op->source_count - 2) * op->access.value_bytes : 0;
    if (op->opcode == LW_OP_LOAD) {
        uint32_t result = op->result_count > 1 ? lw_node_at(s->ssa, a->node)->next : a->node;
        size = (uint64_t)op->result_count * lw_width_bytes(lw_node_at(s->ssa, result)->width);
    }
    in->low = in->stride ? LW_MIN(in->low, a->possible.low) : a->possible.low;
    in->high = LW_MAX(in->high, a->possible.high + LW_MAX(size, 1));
    in->stride = lw_gcd(in->stride, a->possible.stride);
}

static bool is_smashed(const instance *in, uint64_t offset)
{
    return in->stride && offset >= in->low && offset < in->high;
}

// The SSA variable for the scalar at an offset, which is made and initialised on first use.
static uint32_t cell(splitter *s, const access *a, uint64_t offset, uint32_t width)
{
    lw_ssa *ssa = s->ssa;
    const instance *in = &s->instances[a->instance];
    const lw_object *object = &ssa->module->objects.items[a->object];
    bool smashed = is_smashed(in, offset);
    uint64_t key[] = {(uint64_t)a->instance << 1 | smashed, smashed ? offset % in->stride : offset};
    uint32_t fresh = s->builder->variable_names.count,
             variable = lw_map_intern(&s->cells, key, sizeof key, fresh);
    if (variable != fresh)
        return variable;
    lw_builder_variable(s->builder, object->flags & LW_INTERNAL ? NULL : object->name);

    // A write at a run-time index never fully replaces an element, so an undefined start would
    // taint the array for ever. Zero is one of the values that it could have had.
    uint32_t initial = LW_NONE;
    if (object->origin != LW_ORIGIN_NONE) {
        lw_node incoming = lw_node_like(ssa, a->node, LW_OP_RAY_RESULT, width);
        incoming.object = a->object;
        initial = lw_node_emit(ssa, 0, incoming, NULL, 0);
    } else if (smashed || in->written_dynamically) {
        initial = lw_builder_constant(s->builder, 0, width);
    }
    lw_node set = lw_node_like(ssa, LW_NONE, LW_OP_SET, 0);
    set.bits = variable;
    if (initial != LW_NONE)
        lw_node_emit(ssa, 0, set, &initial, 1);
    return variable;
}

static uint32_t get(splitter *s, const access *a, uint32_t block, uint64_t offset, uint32_t width)
{
    lw_node node = lw_node_like(s->ssa, a->node, LW_OP_GET, width);
    node.bits = cell(s, a, offset, width);
    return lw_node_emit(s->ssa, block, node, NULL, 0);
}

// Turns `result`, which lies `byte` bytes into a load, into a read of variables.
static void split_result(splitter *s, const access *a, uint32_t block, uint32_t result,
                         uint32_t byte)
{
    lw_ssa *ssa = s->ssa;
    uint32_t width = lw_node_at(ssa, result)->width, count = LW_MAX(a->possible.count, 1);
    bool smashed =
        !a->possible.count || is_smashed(&s->instances[a->instance], a->possible.low + byte);
    uint64_t bits = ssa->keys.count;
    if (!a->possible.stride && !smashed) {
        bits = cell(s, a, a->possible.low + byte, width);
        lw_node_become(ssa, result, LW_OP_GET, NULL, 0);
    } else {
        uint32_t sources[MOST_CANDIDATES + 1] = {a->offset};
        for (uint32_t i = 0; i < count; i++) {
            uint32_t key = a->possible.count ? a->possible.offsets[i] : (uint32_t)a->possible.low;
            sources[i + 1] = get(s, a, block, (uint64_t)key + byte, width);
            LW_PUSH(ssa->arena, ssa->keys, key);
        }
        lw_node_become(ssa, result, LW_OP_PICK, sources, count + 1);
        lw_node_at(ssa, result)->object = a->object;
        lw_node_at(ssa, result)->flags = smashed ? LW_NODE_SMASHED : 0;
    }
    lw_node_at(ssa, result)->bits = bits;
    lw_node_append(ssa, block, result);
}

static void split_value(splitter *s, const access *a, uint32_t block, uint32_t value, uint32_t byte)
{
    lw_ssa *ssa = s->ssa;
    uint32_t width = lw_node_at(ssa, value)->width;
    for (uint32_t i = 0; i < LW_MAX(a->possible.count, 1); i++) {
        uint64_t key = a->possible.count ? a->possible.offsets[i] : a->possible.low;
        bool smashed = is_smashed(&s->instances[a->instance], key + byte);
        uint32_t stored = value;
        if (a->possible.stride || smashed) {
            lw_node place = lw_node_like(ssa, a->node, LW_OP_PLACE, width);
            place.bits = key;
            place.object = a->object;
            place.flags = smashed ? LW_NODE_SMASHED : 0;
            stored = lw_node_emit(
                ssa, block, place,
                (uint32_t[]){a->offset, get(s, a, block, key + byte, width), value}, 3);
        }
        lw_node set = lw_node_like(ssa, a->node, LW_OP_SET, 0);
        set.bits = cell(s, a, key + byte, width);
        lw_node_emit(ssa, block, set, &stored, 1);
    }
}

static void split_store(splitter *s, const access *a, uint32_t block)
{
    lw_ssa *ssa = s->ssa;
    const lw_object *object = &ssa->module->objects.items[a->object];
    uint32_t count = lw_node_at(ssa, a->node)->source_count - 2;
    for (uint32_t i = 0; i < count && lw_builder_within_limit(s->builder); i++) {
        uint32_t value = lw_sources(ssa, a->node)[i + 2];
        if (object->name && !(object->flags & LW_INTERNAL) && count <= LONGEST_NAMED_STORE &&
            lw_node_at(ssa, value)->opcode != LW_OP_CONST) {
            lw_node copy = lw_node_like(ssa, a->node, LW_OP_MOV, lw_node_at(ssa, value)->width);
            copy.name = object->name;
            copy.flags = object->flags & LW_PARAMETER ? LW_NODE_ARGUMENT : 0;
            value = lw_node_emit(ssa, block, copy, &value, 1);
        }
        split_value(s, a, block, value, i * lw_node_op(ssa, a->node)->access.value_bytes);
    }
    if (object->space == LW_SPACE_OUTPUT)
        lw_node_append(ssa, block, a->node);
}

static void split_access(splitter *s, const access *a, uint32_t block)
{
    lw_ssa *ssa = s->ssa;
    if (lw_is_machine_code(ssa)) {
        lw_node mark = lw_node_like(ssa, a->node, LW_OP_EFFECT, 0);
        mark.object = a->object;
        lw_node_emit(ssa, block, mark, NULL, 0);
    }
    if (lw_node_at(ssa, a->node)->opcode == LW_OP_STORE)
        split_store(s, a, block);
    else if (lw_node_at(ssa, a->node)->width)
        split_result(s, a, block, a->node, 0);
}

static void split_block(splitter *s, uint32_t block)
{
    lw_ssa *ssa = s->ssa;
    access a = {.node = LW_NONE};
    for (uint32_t id = lw_block_take_nodes(ssa, block), next = 0;
         id != LW_NONE && lw_builder_within_limit(s->builder); id = next) {
        const lw_node *n = lw_node_at(ssa, id);
        next = n->next;
        if (n->opcode == LW_OP_PART && lw_sources(ssa, id)[0] == a.node)
            split_result(s, &a, block, id, (uint32_t)n->bits * lw_width_bytes(n->width));
        else if (!as_access(ssa, id, &a))
            lw_node_append(ssa, block, id);
        else
            split_access(s, &a, block);
    }
}

bool lw_split_private(lw_builder *builder)
{
    lw_ssa *ssa = builder->ssa;
    lw_arena scratch = {0};
    splitter s = {
        builder, ssa, LW_NEW(&scratch, instance, builder->instance_count), {.arena = &scratch}};
    for (uint32_t i = 1; i < ssa->tree.order.count; i++) {
        access a;
        LW_EACH_LISTED (ssa, ssa->tree.order.items[i], id)
            if (as_access(ssa, id, &a))
                note_access(&s, &a);
    }
    for (uint32_t i = 1; i < ssa->tree.order.count; i++)
        split_block(&s, ssa->tree.order.items[i]);
    lw_arena_free(&scratch);
    return lw_builder_within_limit(builder);
}
