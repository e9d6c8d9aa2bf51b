// What the PTX says of a cubin's instructions, and SASS does not: which accesses are volatile or
// atomic, and the masks of shuffles and votes.
//
// A cubin that was compiled with -lineinfo holds its PTX, with a NUL after each line, and a DWARF
// line table from addresses to those lines (DWARF 2, section 6.2). Damage only loses the marks.

#include "isa/sass/elf.h"

#include <stdlib.h>
#include <string.h>

enum {
    WITH_ADDENDS = 4, // the types of the sections of relocations
    WITHOUT_ADDENDS = 9,
};

typedef struct ptx_text {
    const sass_elf_section *section;
    LW_VEC(const char *) lines;
    lw_ptx_mark *marks; // by line
} ptx_text;

static bool starts_function(const char *line)
{
    const char *comment = strstr(line, "//"), *entry = strstr(line, ".entry "),
               *found = entry ? entry : strstr(line, ".func ");
    return found && (!comment || found < comment);
}

static const char *skip_blanks(const char *at)
{
    return at + strspn(at, " \t");
}

// The value of a number that fills the operand, or 0.
static uint32_t number_in(const char *operand)
{
    char *end = NULL;
    long long value = strtoll(operand, &end, 0);
    return *skip_blanks(end + (*end == 'U')) == ';' ? (uint32_t)value : 0;
}

/// A register that some operation uses as its mask.
typedef struct mask_register {
    uint32_t writes;
    uint32_t value; // that the last write gave it, or 0 if that is no constant
} mask_register;

static size_t name_size(const char *name)
{
    return strcspn(name, " \t;,|}]+");
}

// A result is a statement's first operand, or is in braces. A line with a brace may hold several
// statements, so there any register that a comma follows counts as written.
static void note_writes(const char *line, const lw_map *ids, mask_register *registers)
{
    bool has_braces = strchr(line, '{'), moves = lw_starts_with(skip_blanks(line), "mov.");
    for (const char *at = strchr(line, '%'); at; at = has_braces ? strchr(at + 1, '%') : NULL) {
        const char *after = at + name_size(at);
        uint32_t id = lw_map_get(ids, at, name_size(at));
        if (id == LW_NONE || !*after || !strchr(",|}", *after))
            continue;
        registers[id].writes++;
        registers[id].value = moves && *after == ',' ? number_in(after + 1) : 0;
    }
}

// The mask is the last operand.
static const char *mask_operand(const char *line, const char **mnemonic)
{
    static const char *const forms[][2] = {{"shfl.sync", "SHFL"},       {"vote.sync", "VOTE"},
                                           {"match.any.sync", "MATCH"}, {"match.all.sync", "MATCH"},
                                           {"redux.sync", "REDUX"},     {"bar.warp.sync", "NOP"}};
    for (size_t i = 0; i < LW_COUNT(forms); i++) {
        const char *start = strstr(line, forms[i][0]), *at = start ? strchr(start, ';') : NULL;
        if (!at || strstr(at, ".sync"))
            continue;
        while (at > start && strchr(" \t", at[-1]))
            at--;
        while (at > start && !strchr(", \t", at[-1]))
            at--;
        *mnemonic = forms[i][1];
        return at;
    }
    return NULL;
}

static uint32_t properties_of(const char *line)
{
    static const struct {
        const char *text;
        uint32_t properties;
    } words[] = {{".volatile", LW_INSN_WAS_VOLATILE},
                 {".relaxed", LW_INSN_WAS_ATOMIC},
                 {".release", LW_INSN_WAS_ATOMIC},
                 {".acquire", LW_INSN_WAS_ATOMIC | LW_INSN_ACQUIRES},
                 {".acq_rel", LW_INSN_WAS_ATOMIC | LW_INSN_ACQUIRES},
                 {"atom.", LW_INSN_WAS_ATOMIC},
                 {"mbarrier.", LW_INSN_OF_MBARRIER}};
    line = skip_blanks(line);
    if (*line == '.' || *line == '/' || !strchr(line, '['))
        return 0;
    uint32_t properties = lw_starts_with(line, "red.") ? LW_INSN_WAS_ATOMIC : 0;
    for (size_t i = 0; i < LW_COUNT(words); i++)
        properties |= strstr(line, words[i].text) ? words[i].properties : 0;
    return properties;
}

// A fence that only acquires may leave no instruction, so the function's atomics stand in for it.
static void mark_function(lw_arena *arena, ptx_text *text, uint32_t first, uint32_t end)
{
    const char **lines = text->lines.items;
    lw_map ids = {.arena = arena};
    lw_ids users = {0}, used = {0}; // the lines whose mask is a register, and its id
    bool has_acquire_fence = false;
    for (uint32_t i = first; i < end; i++)
        has_acquire_fence |= strstr(lines[i], "fence.acquire.cta") != NULL;
    for (uint32_t i = first; i < end; i++) {
        lw_ptx_mark *mark = &text->marks[i];
        const char *mask =
            strstr(lines[i], ".sync") ? mask_operand(lines[i], &mark->mnemonic) : NULL;
        mark->properties = properties_of(lines[i]);
        if (has_acquire_fence && mark->properties & LW_INSN_WAS_ATOMIC)
            mark->properties |= LW_INSN_ACQUIRES;
        if (mask && *mask == '%') {
            uint32_t id = lw_map_intern(&ids, mask, name_size(mask), ids.count);
            LW_PUSH(arena, users, i);
            LW_PUSH(arena, used, id);
        } else if (mask) {
            mark->mask = number_in(mask);
        }
    }
    mask_register *registers = LW_NEW(arena, mask_register, ids.count);
    for (uint32_t i = first; ids.count && i < end; i++)
        note_writes(lines[i], &ids, registers);
    for (uint32_t i = 0; i < users.count; i++) {
        const mask_register *held = &registers[used.items[i]];
        text->marks[users.items[i]].mask = held->writes == 1 ? held->value : 0;
    }
}

static bool read_text(const sass_elf *r, lw_arena *arena, const char *name, ptx_text *text)
{
    if (text->section && lw_equal(text->section->name, name))
        return true;
    *text = (ptx_text){0};
    for (const sass_elf_section *s = r->sections; s < r->sections + r->count; s++)
        text->section = lw_equal(s->name, name) ? s : text->section;
    if (!text->section)
        return false;
    lw_bytes bytes = text->section->bytes;
    for (size_t at = 0; at < bytes.size && memchr(bytes.data + at, 0, bytes.size - at);
         at += strlen(bytes.data + at) + 1)
        LW_PUSH(arena, text->lines, bytes.data + at);
    text->marks = LW_NEW(arena, lw_ptx_mark, text->lines.count);
    for (uint32_t first = 0, end = 1; first < text->lines.count; first = end++) {
        while (end < text->lines.count && !starts_function(text->lines.items[end]))
            end++;
        mark_function(arena, text, first, end);
    }
    return true;
}

typedef struct line_reader {
    const sass_elf *elf;
    lw_arena *arena;
    lw_map function_ids; // from the place of a sequence's address to the function that it is in
    lw_bytes table;
    uint64_t at;
    ptx_text text;

    lw_resources *function; // of the current sequence, or NULL
    uint64_t address, line;
} line_reader;

static void find_functions(line_reader *l, uint32_t table)
{
    const sass_elf *r = l->elf;
    for (const sass_elf_section *s = r->sections; s < r->sections + r->count; s++) {
        if ((s->type != WITH_ADDENDS && s->type != WITHOUT_ADDENDS) || s->info != table)
            continue;
        for (size_t at = 0; at + 16 <= s->bytes.size; at += s->type == WITH_ADDENDS ? 24 : 16) {
            uint64_t place = lw_number_at(s->bytes, at, 8),
                     symbol = (uint64_t)sass_word_at(s->bytes, at + 12) * SASS_SYMBOL_BYTES,
                     home = lw_number_at(r->symbols, symbol + 6, 2);
            bool is_at_start = !lw_number_at(r->symbols, symbol + 8, 8) &&
                               (s->type != WITH_ADDENDS || !lw_number_at(s->bytes, at + 16, 8));
            if (home < r->count && r->sections[home].function != LW_NONE && is_at_start)
                lw_map_intern(&l->function_ids, &place, sizeof place, r->sections[home].function);
        }
    }
}

static uint64_t next_number(line_reader *l, uint32_t size)
{
    l->at += size;
    return lw_number_at(l->table, l->at - size, size);
}

static uint64_t next_leb128(line_reader *l, bool is_signed)
{
    uint64_t value = 0, byte = 0x80;
    uint32_t shift = 0;
    for (; byte & 0x80 && shift < 64; shift += 7) {
        byte = next_number(l, 1);
        value |= (byte & 0x7f) << shift;
    }
    return is_signed && shift < 64 && byte & 0x40 ? value | UINT64_MAX << shift : value;
}

// A mark lasts until the next, so one is added wherever the line's meaning changes.
static void add_row(line_reader *l)
{
    lw_resources *f = l->function;
    if (!f || l->address > UINT32_MAX)
        return;
    lw_ptx_mark mark = l->line - 1 < l->text.lines.count ? l->text.marks[l->line - 1]
                                                         : (lw_ptx_mark){0},
                last = f->ptx_marks.count ? LW_LAST(f->ptx_marks) : (lw_ptx_mark){0};
    mark.address = (uint32_t)l->address;
    f->has_ptx = true;
    if (mark.address >= last.address && (mark.properties != last.properties ||
                                         mark.mask != last.mask || mark.mnemonic != last.mnemonic))
        LW_PUSH(l->elf->arena, f->ptx_marks, mark);
}

static void run_extended_opcode(line_reader *l)
{
    enum {
        END_SEQUENCE = 1,
        SET_ADDRESS = 2
    };
    uint64_t size = next_leb128(l, false), place = l->at + 1,
             opcode = lw_number_at(l->table, l->at, 1);
    l->at += LW_MIN(size, l->table.size);
    if (opcode == END_SEQUENCE) {
        l->line = 0;
        add_row(l);
        l->function = NULL;
        l->line = 1;
    } else if (opcode == SET_ADDRESS) {
        uint32_t id = lw_map_get(&l->function_ids, &place, sizeof place);
        l->address = lw_number_at(l->table, place, 8);
        l->function = id == LW_NONE ? NULL : &l->elf->cubin->functions.items[id];
    }
}

// The section that holds a unit's PTX. Only linked code names one, as the unit's file.
static const char *text_name(line_reader *l, uint64_t program)
{
    while (l->at < program && *sass_string_at(l->table, l->at))
        l->at += strlen(sass_string_at(l->table, l->at)) + 1;
    const char *file = sass_string_at(l->table, l->at + 1);
    return l->at + 1 < program && *file ? file : ".nv_debug_ptx_txt";
}

static void read_unit(line_reader *l, uint64_t end)
{
    enum {
        COPY = 1,
        ADVANCE_PC,
        ADVANCE_LINE,
        CONST_ADD_PC = 8,
        FIXED_ADVANCE_PC
    };
    next_number(l, 2);
    uint64_t program = next_number(l, 4);
    program += l->at;
    uint64_t step = next_number(l, 2) & 0xff, line_base = (uint64_t)(int8_t)next_number(l, 1),
             range = next_number(l, 1), first_special = next_number(l, 1), lengths = l->at - 1;
    l->at = lengths + first_special;
    if (!range || !read_text(l->elf, l->arena, text_name(l, program), &l->text))
        return;
    l->function = NULL;
    l->line = 1;
    for (l->at = program; l->at < end;) {
        uint64_t opcode = next_number(l, 1);
        if (!opcode) {
            run_extended_opcode(l);
        } else if (opcode >= first_special) {
            l->address += (opcode - first_special) / range * step;
            l->line += line_base + (opcode - first_special) % range;
            add_row(l);
        } else if (opcode == COPY) {
            add_row(l);
        } else if (opcode == ADVANCE_PC) {
            l->address += next_leb128(l, false) * step;
        } else if (opcode == ADVANCE_LINE) {
            l->line += next_leb128(l, true);
        } else if (opcode == CONST_ADD_PC) {
            l->address += (255 - first_special) / range * step;
        } else if (opcode == FIXED_ADVANCE_PC) {
            l->address += next_number(l, 2);
        } else {
            for (uint64_t i = lw_number_at(l->table, lengths + opcode, 1); i; i--)
                next_leb128(l, false);
        }
    }
}

void sass_read_ptx_lines(const sass_elf *r)
{
    lw_arena scratch = {0};
    for (uint32_t i = 0; i < r->count; i++) {
        if (!lw_equal(r->sections[i].name, ".nv_debug_line_sass"))
            continue;
        line_reader l = {.elf = r,
                         .arena = &scratch,
                         .function_ids.arena = &scratch,
                         .table = r->sections[i].bytes};
        find_functions(&l, i);
        while (l.at + 4 < l.table.size) {
            uint64_t end = next_number(&l, 4);
            end = LW_MIN(l.at + end, l.table.size);
            read_unit(&l, end);
            l.at = end;
        }
    }
    lw_arena_free(&scratch);
}

static bool is_listed(lw_bytes offsets, uint32_t address)
{
    for (size_t at = 0; at + 4 <= offsets.size; at += 4)
        if (sass_word_at(offsets, at) == address)
            return true;
    return false;
}

void lw_mark_from_ptx(const lw_resources *function, lw_insn *insn, lw_machine_insn *machine)
{
    uint32_t low = 0, high = function->ptx_marks.count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (function->ptx_marks.items[middle].address <= insn->address)
            low = middle + 1;
        else
            high = middle;
    }
    lw_ptx_mark mark = low ? function->ptx_marks.items[low - 1] : (lw_ptx_mark){0};
    bool is_nop = lw_equal(machine->mnemonic, "NOP");
    if (is_nop && !is_listed(function->collectives, insn->address))
        return;
    insn->properties |= is_nop ? LW_INSN_SYNCS_WARP : mark.properties;
    if (mark.mnemonic && lw_starts_with(machine->mnemonic, mark.mnemonic) &&
        is_listed(function->collectives, insn->address))
        machine->member_mask = mark.mask;
}
