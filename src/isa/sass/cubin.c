// What a cubin's ELF sections say that a listing does not: sizes, parameters and encodings.
//
// `.nv.info` sections hold records of a format byte, an attribute byte and 16 bits, which for
// format 4 are the length of a payload. The attributes' numbers are those that `cuobjdump -elf`
// names.

#include "isa/sass/elf.h"

#include <string.h>

enum {
    RELOCATABLE = 1,
    MOST_PARAMETERS = 32764,
    RESERVED_SHARED = 1024,
    // Code for a target such as sm_90a has one of these in the header's flags, by the ABI's
    // version. CUDA 13 has a record in `.nv.compat` instead.
    SPECIFIC_IN_ABI_7 = 0x800,
    SPECIFIC_IN_ABI_8 = 0x8,
    SPECIFIC_RECORD = 0x00010902,
    NOTED_PTX = 26, // after a note's header, NVIDIA's name and a version
};

enum attribute {
    MAX_THREADS = 0x05,
    PARAM_CBANK = 0x0a,
    REQNTID = 0x10,
    FRAME_SIZE = 0x11,
    MIN_STACK_SIZE = 0x12,
    KPARAM_INFO = 0x17,
    COOP_GROUP_INSTR_OFFSETS = 0x28,
    REGCOUNT = 0x2f,
    INDIRECT_BRANCH_TARGETS = 0x34,
    CTA_PER_CLUSTER = 0x3d,
    KPARAM_INFO_V2 = 0x45,
    NUM_BARRIERS = 0x4c,
};

static lw_resources *function_named(const lw_cubin *cubin, const char *symbol)
{
    uint32_t id = cubin && symbol ? lw_map_get_string(&cubin->function_ids, symbol) : LW_NONE;
    return id == LW_NONE ? NULL : &cubin->functions.items[id];
}

const lw_resources *lw_cubin_function(const lw_cubin *cubin, const char *symbol)
{
    return function_named(cubin, symbol);
}

// The function that a section such as `.nv.info.NAME` belongs to, or NULL.
static lw_resources *owner(const sass_elf *r, const sass_elf_section *s, const char *prefix)
{
    return lw_starts_with(s->name, prefix) ? function_named(r->cubin, s->name + strlen(prefix))
                                           : NULL;
}

static void add_parameter(const sass_elf *r, lw_resources *f, lw_bytes payload, uint32_t size)
{
    uint32_t ordinal = (uint32_t)lw_number_at(payload, 4, 2);
    if (ordinal >= MOST_PARAMETERS)
        return;
    while (f->parameters.count <= ordinal)
        LW_PUSH(r->arena, f->parameters, (lw_parameter){0});
    f->parameters.items[ordinal] =
        (lw_parameter){.offset = (uint32_t)lw_number_at(payload, 6, 2), .size = size};
}

static void read_record(const sass_elf *r, lw_resources *f, uint32_t attribute, uint32_t value,
                        lw_bytes payload)
{
    if (attribute == REGCOUNT || attribute == FRAME_SIZE || attribute == MIN_STACK_SIZE) {
        f = function_named(
            r->cubin,
            sass_string_at(r->strings, sass_word_at(r->symbols, (uint64_t)sass_word_at(payload, 0) *
                                                                    SASS_SYMBOL_BYTES)));
        if (f)
            *(attribute == REGCOUNT     ? &f->registers
              : attribute == FRAME_SIZE ? &f->stack
                                        : &f->whole_stack) = sass_word_at(payload, 4);
    }
    if (!f)
        return;
    if (attribute == PARAM_CBANK)
        f->parameter_base = (uint32_t)lw_number_at(payload, 4, 2);
    else if (attribute == INDIRECT_BRANCH_TARGETS)
        f->branch_targets = payload;
    else if (attribute == COOP_GROUP_INSTR_OFFSETS)
        f->collectives = payload;
    else if (attribute == NUM_BARRIERS)
        f->barriers = value & 0xff;
    else if (attribute == KPARAM_INFO)
        add_parameter(r, f, payload, sass_word_at(payload, 8) >> 18);
    else if (attribute == KPARAM_INFO_V2)
        add_parameter(r, f, payload, (uint32_t)lw_number_at(payload, 8, 2));
    for (uint32_t axis = 0; axis < 3 && (attribute == MAX_THREADS || attribute == REQNTID); axis++)
        (attribute == REQNTID ? f->required : f->bound)[axis] =
            LW_MAX(sass_word_at(payload, 4 * (uint64_t)axis), 1);
    for (uint32_t axis = 0; axis < 3 && attribute == CTA_PER_CLUSTER; axis++)
        f->cluster[axis] = LW_MIN(LW_MAX(sass_word_at(payload, 4 * (uint64_t)axis), 1), UINT8_MAX);
}

static void read_records(const sass_elf *r, lw_resources *f, lw_bytes bytes)
{
    for (size_t at = 0; at + 4 <= bytes.size;) {
        uint32_t head = sass_word_at(bytes, at), value = head >> 16;
        size_t size = (head & 0xff) == 4 ? LW_MIN(value, bytes.size - at - 4) : 0;
        read_record(r, f, head >> 8 & 0xff, value, (lw_bytes){bytes.data + at + 4, size});
        at += 4 + size;
    }
}

static bool has_record(lw_bytes bytes, uint32_t wanted)
{
    for (size_t at = 0; at + 4 <= bytes.size;) {
        uint32_t head = sass_word_at(bytes, at);
        if (head == wanted)
            return true;
        at += 4 + ((head & 0xff) == 4 ? head >> 16 : 0);
    }
    return false;
}

bool lw_cubin_read(lw_arena *arena, lw_bytes bytes, lw_cubin *cubin, lw_problem *problem)
{
    *cubin = (lw_cubin){.function_ids.arena = arena, .address_slots.arena = arena};
    sass_elf r = {.arena = arena, .cubin = cubin};
    if (!lw_is_cubin(bytes))
        return LW_FAIL(problem, LW_BAD_INPUT,
                       "the file is not a cubin: it does not start as an ELF file for CUDA");
    if (!sass_read_elf(&r, bytes, problem))
        return false;
    // The architecture moved up a byte in version 8 of the ABI.
    cubin->architecture =
        (uint32_t)lw_number_at(bytes, lw_number_at(bytes, 8, 1) >= 8 ? 49 : 48, 1);
    cubin->ptx_architecture =
        lw_number_at(bytes, 8, 1) >= 8 ? cubin->architecture : (uint32_t)lw_number_at(bytes, 50, 1);
    cubin->specific = sass_word_at(bytes, 48) &
                      (lw_number_at(bytes, 8, 1) >= 8 ? SPECIFIC_IN_ABI_8 : SPECIFIC_IN_ABI_7);
    cubin->unlinked = lw_number_at(bytes, 16, 2) == RELOCATABLE;

    for (sass_elf_section *s = r.sections; s < r.sections + r.count; s++) {
        if (!lw_starts_with(s->name, ".text."))
            continue;
        // Older compilers keep the counts of registers and barriers in the section's header.
        lw_resources f = {.symbol = s->name + strlen(".text."),
                          .code = s->bytes,
                          .registers = (uint32_t)(s->info >> 24),
                          .barriers = s->flags >> 20 & 31};
        s->function = cubin->functions.count;
        lw_map_intern_string(&cubin->function_ids, f.symbol, s->function);
        LW_PUSH(arena, cubin->functions, f);
    }
    for (const sass_elf_section *s = r.sections; s < r.sections + r.count; s++) {
        cubin->for_debugging |= lw_equal(s->name, ".nv_debug_info_reg_sass");
        if (lw_equal(s->name, ".note.nv.cuinfo"))
            cubin->ptx_architecture = (uint32_t)lw_number_at(s->bytes, NOTED_PTX, 2);
        if (lw_equal(s->name, ".nv.compat"))
            cubin->specific |= has_record(s->bytes, SPECIFIC_RECORD);
        if (lw_starts_with(s->name, ".nv.info"))
            read_records(&r, owner(&r, s, ".nv.info."), s->bytes);
        lw_resources *f = owner(&r, s, ".nv.constant2.");
        if (f)
            f->literals = s->bytes;
        f = owner(&r, s, ".nv.shared.");
        // From sm_90 the section also holds what the driver reserves.
        bool reserves = cubin->architecture >= 90 && !cubin->unlinked && s->size >= RESERVED_SHARED;
        if (f)
            f->shared = (uint32_t)LW_MIN(s->size, INT32_MAX) - (reserves ? RESERVED_SHARED : 0);
    }
    sass_read_data(&r);
    sass_read_ptx_lines(&r);
    return true;
}
