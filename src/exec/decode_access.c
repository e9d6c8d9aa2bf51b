// Decodes loads, stores and atomics into access sites. An access at a constant offset in a variable
// or in constant memory needs no site: it becomes a slot, or a constant.

#include "exec/decoder.h"

enum {
    ACCESS_COST = 4, // in vector steps
    SLOW_COST = 100,
};

static uint32_t find_region(lw_decoder *d, const lw_op *op, lw_access_site *site)
{
    lw_operand handle = lw_op_sources(d->module, op)[0];
    uint64_t object = 0;
    site->handle = LW_SLOT_ZEROS;
    if (handle.kind == LW_UNDEFINED)
        return site->wide ? LW_BY_ADDRESS : LW_NONE;
    if (!lw_is_constant(d, lw_read(d, handle), &object)) {
        site->handle = lw_read(d, handle).low;
        return LW_BY_HANDLE;
    }
    const lw_object *described = lw_handle_object(d->dispatch, (uint32_t)object);
    site->generic = described && described->space == LW_SPACE_GENERIC;
    return lw_handle_region(d->program, (uint32_t)object);
}

static const lw_operand *values_of(const lw_decoder *d, const lw_op *op, uint32_t *count)
{
    *count = op->opcode == LW_OP_LOAD ? op->result_count : op->source_count - 2;
    return op->opcode == LW_OP_LOAD ? lw_op_results(d->module, op)
                                    : lw_op_sources(d->module, op) + 2;
}

static uint32_t bytes_of(const lw_decoder *d, const lw_op *op)
{
    uint32_t count = 0;
    return op->opcode == LW_OP_STORE && op->access.value_bytes
               ? op->access.value_bytes
               : lw_width_bytes(lw_width_of(d, *values_of(d, op, &count)));
}

static void store_variable(lw_decoder *d, const lw_op *op, lw_value variable, uint32_t index)
{
    lw_before_writing(d, variable.low);
    if (variable.high != LW_SLOT_ZEROS)
        lw_before_writing(d, variable.high);
    lw_emit_move(d, variable, lw_read(d, lw_op_sources(d->module, op)[2 + index]), LW_SLOT_LANES);
}

static bool decode_constant_offset(lw_decoder *d, const lw_op *op, const lw_access_site *site)
{
    uint32_t count = 0, bytes = bytes_of(d, op);
    const lw_operand *values = values_of(d, op, &count);
    uint64_t offset = 0;
    if (site->region >= d->program->regions.count || !lw_is_constant(d, site->address, &offset))
        return false;
    const lw_region *region = &d->program->regions.items[site->region];
    offset = (uint32_t)offset + (uint32_t)site->displacement;
    bool is_variable =
        region->space == LW_SPACE_PRIVATE && !region->address && bytes >= 4 && offset % 4 == 0;
    if (offset + (uint64_t)count * bytes > region->size ||
        !(is_variable || (region->space == LW_SPACE_CONSTANT && op->opcode == LW_OP_LOAD)))
        return false;
    // A store's values may be in the variable itself.
    if (op->opcode == LW_OP_STORE && count > 1)
        lw_before_writing(d, 0);
    for (uint32_t i = 0; i < count; i++, offset += bytes) {
        uint64_t bits = 0;
        uint32_t slot = region->start + (uint32_t)offset / 4 * d->slot_bytes;
        lw_value variable = {slot, bytes > 4 ? slot + d->slot_bytes : LW_SLOT_ZEROS};
        if (!is_variable)
            memcpy(&bits, region->bytes + offset, bytes);
        if (op->opcode == LW_OP_STORE)
            store_variable(d, op, variable, i);
        else
            lw_assign(d, values[i], is_variable ? variable : lw_constant_value(d, bits));
    }
    return true;
}

static lw_handler *handler_for(const lw_decoder *d, const lw_access_site *site)
{
    const lw_program *program = d->program;
    bool maybe_private = site->region == LW_BY_HANDLE ||
                         (site->region != LW_BY_ADDRESS &&
                          program->regions.items[site->region].space == LW_SPACE_PRIVATE);
    if (program->slot_lanes != LW_CHUNK_LANES || site->may_take_tickets || site->skipped ||
        site->reads_table ||
        (maybe_private && (site->part_bytes != 4 || site->fill || (uint32_t)~site->lanes)))
        return lw_run_access;
    if (maybe_private)
        return program->hot->private_access;
    if (site->skips_values)
        return program->hot->count_access;
    if (site->opcode == LW_OP_ATOMIC)
        return program->hot->atomic;
    return site->opcode == LW_OP_LOAD ? program->hot->load : program->hot->store;
}

static lw_space space_of(const lw_program *program, const lw_access_site *site)
{
    return site->region < program->regions.count ? program->regions.items[site->region].space
                                                 : LW_SPACE_GENERIC;
}

static bool is_announced(const lw_program *program, const lw_access_site *site)
{
    bool may_write_allocation = site->opcode != LW_OP_LOAD && !site->skips_values &&
                                site->space != LW_SPACE_SHARED && site->space != LW_SPACE_PRIVATE,
         is_variable = site->space == LW_SPACE_PRIVATE && !program->is_machine_code;
    return (program->observed.writes && may_write_allocation) ||
           (program->observed.coming_accesses && site->space != LW_SPACE_CONSTANT && !is_variable);
}

static void emit_site(lw_decoder *d, const lw_access_site *site)
{
    lw_program *program = d->program;
    lw_handler *run = handler_for(d, site);
    lw_access_site *kept = lw_copy(d->arena, site, 1, sizeof *site);
    kept->space = space_of(program, site);
    // Only lw_run_access tells observers of single accesses.
    kept->unfiltered = program->observed.every_access ? lw_run_access : run;
    if (is_announced(program, kept))
        lw_emit(d, (lw_exec_step){
                       .run = lw_announce_access, .site = kept, .site_id = program->sites.count});
    lw_exec_step step = {.run = program->observed.some_accesses ? lw_run_filtered_access
                                                                : kept->unfiltered,
                         .site = kept,
                         .a = site->address,
                         .mask = LW_SLOT_LANES,
                         .site_id = program->sites.count};
    if (!lw_follow_leader(d, kept, step))
        lw_emit(d, step);
    LW_PUSH(d->arena, program->sites, kept);
    bool is_plain = run != lw_run_access && site->opcode != LW_OP_ATOMIC && !site->fill &&
                    !(uint32_t)~site->lanes;
    LW_LAST(d->program->segments).cost += is_plain ? ACCESS_COST : SLOW_COST;
}

// A uniform register takes what the first lane loaded.
static void broadcast(lw_decoder *d, lw_value to, lw_value from)
{
    static const lw_op first = {.opcode = LW_OP_WAVE_PICK, .method = LW_METHOD_FIRST};
    lw_value *values = lw_copy(d->arena, (lw_value[]){to, from}, 2, sizeof to);
    lw_decoded_op decoded = {.op = &first, .width = 32, .results = values, .sources = values + 1};
    lw_emit(d, (lw_exec_step){.run = lw_run_cross_lane,
                              .decoded = lw_copy(d->arena, &decoded, 1, sizeof decoded),
                              .mask = LW_SLOT_ONES});
}

// A shader's long run of scalars is split as a compiler would, into accesses of at most 16 bytes.
static void decode_transfer(lw_decoder *d, const lw_op *op, lw_access_site site)
{
    uint32_t count = 0, bytes = bytes_of(d, op),
             most = d->program->is_machine_code ? LW_MOST_PARTS * 4 : LW_WIDEST_ACCESS;
    const lw_operand *values = values_of(d, op, &count);
    site.part_bytes = LW_MIN(bytes, 4);
    site.skipped = op->opcode == LW_OP_STORE ? op->access.skipped_words : 0;
    for (uint32_t first = 0, parts = 0, i = 0; first < count; first = i, parts = 0) {
        for (; i < count && (i - first + 1) * bytes <= most && parts + (bytes > 4) < LW_MOST_PARTS;
             i++) {
            lw_value value =
                op->opcode == LW_OP_LOAD ? lw_destination(d, values[i]) : lw_read(d, values[i]);
            site.unused &= (1U << parts) - 1;
            if (op->opcode == LW_OP_LOAD && bytes == 4 && values[i].kind == LW_TEMPORARY &&
                !d->ranges[values[i].id].uses)
                site.unused |= 1U << parts;
            site.parts[parts++] = value.low;
            if (bytes > 4)
                site.parts[parts++] = op->opcode == LW_OP_LOAD && value.high == LW_SLOT_ZEROS
                                          ? LW_SLOT_SINK
                                          : value.high;
        }
        site.bytes = parts * site.part_bytes;
        site.alignment = d->program->is_machine_code ? site.bytes : site.part_bytes;
        emit_site(d, &site);
        site.displacement += (int32_t)site.bytes;
    }
    for (uint32_t i = 0; op->opcode == LW_OP_LOAD && i < count; i++)
        if (lw_mask_for(d, values[i]) == LW_SLOT_ONES)
            broadcast(d, lw_read(d, values[i]), lw_read(d, values[i]));
}

static bool is_shared(const lw_decoder *d, const lw_access_site *site)
{
    return space_of(d->program, site) == LW_SPACE_SHARED;
}

static void decode_atomic(lw_decoder *d, const lw_op *op, lw_access_site site)
{
    lw_operand result = op->result_count ? *lw_op_results(d->module, op) : (lw_operand){0};
    uint32_t width = op->source_count > 2 ? lw_width_of(d, lw_op_sources(d->module, op)[2]) : 0;
    if (op->method == LW_METHOD_NONE || (width != 16 && width != 32 && width != 64)) {
        lw_emit_uncovered(d);
        return;
    }
    d->program->communicates |= !is_shared(d, &site) && op->result_count &&
                                (result.kind == LW_REGISTER || d->ranges[result.id].uses);
    lw_decoded_op *decoded = lw_decode_operands(d, op);
    decoded->source_width = width;
    site.decoded = decoded;
    site.may_take_tickets =
        width == 32 && !is_shared(d, &site) && lw_may_take_tickets(d->dispatch, op);
    site.bytes = site.alignment = width == 64 && op->access.value_bytes == 16 ? 16 : width / 8;
    emit_site(d, &site);
}

void lw_decode_access(lw_decoder *d, const lw_op *op)
{
    const lw_operand *sources = lw_op_sources(d->module, op);
    lw_access_site site = {.op = op,
                           .insn = d->insn,
                           .opcode = op->opcode,
                           .skips_values = lw_skips_values(d),
                           .wide = lw_width_of(d, sources[1]) == 64,
                           .may_pair = op->opcode == LW_OP_LOAD && !op->access.address_lanes,
                           .lanes = op->access.address_lanes ? lw_low_bits(op->access.address_lanes)
                                                             : UINT64_MAX};
    site.reads_table = op->opcode == LW_OP_LOAD && sources[0].kind == LW_OBJECT &&
                       d->constant_tables[sources[0].id];
    site.region = find_region(d, op, &site);
    // The store may reach any variable, so no temporary can go on sharing a variable's slot.
    if (op->opcode != LW_OP_LOAD && !d->program->is_machine_code &&
        (site.region == LW_BY_HANDLE ||
         (site.region < d->program->regions.count &&
          d->program->regions.items[site.region].space == LW_SPACE_PRIVATE &&
          !lw_is_constant(d, lw_read(d, sources[1]), &(uint64_t){0})))) {
        lw_before_writing(d, 0);
        site.region = find_region(d, op, &site);
    }
    site.address = lw_read(d, sources[1]);
    site.displacement = sources[1].kind == LW_TEMPORARY ? d->ranges[sources[1].id].displacement : 0;
    if (op->opcode == LW_OP_LOAD && d->fills) {
        site.fill = d->pending_predicate.low;
        site.partly_filled = d->fills_partly;
        d->fills = false;
        d->pending_predicate = LW_ZERO;
    }
    if (site.region == LW_NONE && op->opcode == LW_OP_LOAD && sources[0].kind == LW_OBJECT &&
        d->module->objects.items[sources[0].id].origin == LW_ORIGIN_MACHINE) {
        lw_operand result = *lw_op_results(d->module, op);
        lw_emit(d, (lw_exec_step){.run = lw_run_clock,
                                  .to = lw_destination(d, result),
                                  .mask = lw_mask_for(d, result),
                                  .clock_word = site.address.low != LW_SLOT_ZEROS});
    } else if (site.region == LW_NONE ||
               (op->opcode != LW_OP_ATOMIC && (bytes_of(d, op) & (bytes_of(d, op) - 1)))) {
        lw_emit_uncovered(d);
    } else if (op->opcode == LW_OP_ATOMIC) {
        decode_atomic(d, op, site);
    } else if (!decode_constant_offset(d, op, &site)) {
        d->program->communicates |=
            op->opcode == LW_OP_LOAD && op->flags & LW_VOLATILE && !is_shared(d, &site);
        if (op->opcode == LW_OP_STORE && !d->program->is_machine_code && bytes_of(d, op) < 4)
            lw_before_writing(d, 0);
        decode_transfer(d, op, site);
    }
}
