// Allocates and fills the buffers of one run, notes which were made up, and saves them afterwards.

#include "launch/binder.h"

#include "base/map.h"
#include "os/file.h"
#include "os/pages.h"
#include "os/system.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <string.h>

// Buffers lie far apart, so that a stray index does not get from one to another. A shader's can lie
// further, since it does not pack addresses into 48 bits as some kernels do.
static const uint64_t FIRST_ADDRESS = UINT64_C(0x7f00) << 32, SPACING = UINT64_C(1) << 36,
                      SHADER_SPACING = (UINT64_C(1) << 48) + (UINT64_C(1) << 36),
                      LARGEST = UINT64_C(1) << 34;

static const uint64_t SMALL = 1 << 16; // bytes; a buffer up to this size lives in the arena
static const uint64_t PIECE = 2 << 20; // bytes that one thread fills at a time: a huge page
// Filling a buffer at once is faster than page by page. It is done if the buffers of known sizes
// are within the first figure together, and for the start of one that is sized on demand.
static const uint64_t MOST_UNPAGED = 384 << 20, UNPAGED_START = 32 << 20;

void lw_assume(lw_binder *b, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = lw_vformat(b->arena, format, arguments);
    va_end(arguments);
    if (!lw_strings_contain(&b->assumptions, text))
        LW_PUSH(b->arena, b->assumptions, text);
}

static uint32_t add(lw_binder *b, lw_allocation allocation, lw_buffer buffer)
{
    uint64_t spacing = b->unit->kernel ? SPACING : SHADER_SPACING;
    allocation.address =
        allocation.space == LW_SPACE_GLOBAL ? FIRST_ADDRESS + b->buffers.count * spacing : 0;
    LW_PUSH(b->arena, b->dispatch.allocations, allocation);
    LW_PUSH(b->arena, b->buffers, buffer);
    return b->buffers.count - 1;
}

static bool is_zeros(const lw_fill_pattern *fill)
{
    return fill->kind == LW_FILL_LIST && fill->list.count == 1 && !fill->list.items[0];
}

typedef struct filling {
    const lw_allocation *allocation;
    _Atomic uint64_t next;
} filling;

static void fill_pieces(void *data)
{
    filling *f = data;
    const lw_allocation *a = f->allocation;
    for (uint64_t at = 0; (at = atomic_fetch_add(&f->next, PIECE)) < a->size;)
        a->fill(a->filler, a->bytes, at, LW_MIN(at + PIECE, a->size));
}

static void fill_at_once(const lw_binder *b, const lw_allocation *a)
{
    if (a->fill && a->size)
        lw_run_threads((uint32_t)LW_MIN(b->dispatch.threads, a->size / PIECE + 1), fill_pieces,
                       &(filling){a, 0});
}

uint32_t lw_add_buffer(lw_binder *b, const char *name, const lw_buffer_contents *contents,
                       lw_space space)
{
    lw_allocation a = {.name = name,
                       .space = space,
                       .bytes = contents->data,
                       .size = contents->shape.rank
                                   ? lw_shape_count(&contents->shape) * contents->fill.element.bytes
                                   : 0};
    lw_buffer buffer = {.contents = *contents};
    if (contents->data)
        return add(b, a, buffer);
    buffer.may_be_paged = space == LW_SPACE_GLOBAL && !b->dispatch.exact;
    uint64_t room = buffer.may_be_paged ? LARGEST : LW_MIN(b->dispatch.memory_limit, LARGEST);
    if (a.size > room) {
        lw_problem_set(b->problem, LW_UNSUPPORTED,
                       "%s would take %" PRIu64 " MiB, and lanewise can spare %" PRIu64, name,
                       a.size >> 20, room >> 20);
        return LW_NONE;
    }
    // A buffer that is sized on demand reserves all that it could grow to. The system may limit our
    // address space, so smaller sizes are tried in turn.
    uint64_t least = LW_MAX(a.size, 1), most = contents->limit ? contents->limit : LARGEST;
    for (buffer.reserved = contents->shape.rank ? least : most;
         !(a.bytes = lw_pages_reserve(buffer.reserved)); buffer.reserved /= 2) {
        if (buffer.reserved <= least) {
            lw_problem_set(b->problem, LW_UNSUPPORTED, "the system has no memory for %s", name);
            return LW_NONE;
        }
    }
    a.limit = contents->shape.rank ? 0 : buffer.reserved;
    a.fill = is_zeros(&contents->fill) ? NULL : lw_fill;
    a.filler = lw_copy(b->arena, &contents->fill, 1, sizeof contents->fill);
    if (!buffer.may_be_paged) {
        b->dispatch.memory_limit -= a.size;
        fill_at_once(b, &a);
    }
    return add(b, a, buffer);
}

void lw_fill_buffers(lw_binder *b)
{
    uint64_t total = 0;
    for (uint32_t i = 0; i < b->buffers.count; i++)
        total += b->buffers.items[i].may_be_paged ? b->dispatch.allocations.items[i].size : 0;
    for (uint32_t i = 0; i < b->buffers.count; i++) {
        lw_allocation *a = &b->dispatch.allocations.items[i];
        uint64_t reserved = b->buffers.items[i].reserved;
        if (!b->buffers.items[i].may_be_paged)
            continue;
        a->unpaged = a->limit ? UNPAGED_START : 0;
        if (reserved > a->unpaged && (a->limit || total > MOST_UNPAGED)) {
            a->pages = LW_NEW(b->arena, _Atomic uint8_t, reserved / LW_BUFFER_PAGE + 1);
            lw_pages_keep_small(a->bytes + a->unpaged, reserved - a->unpaged);
        } else {
            fill_at_once(b, a);
        }
    }
    b->dispatch.most_pages = b->dispatch.memory_limit / LW_BUFFER_PAGE;
}

uint32_t lw_add_bytes(lw_binder *b, const char *name, lw_bytes initial, uint64_t size,
                      lw_space space)
{
    lw_buffer_contents contents = {
        .fill = {.element = {'u', size % 4 ? 1 : 4}, .kind = LW_FILL_LIST},
        .data = size <= SMALL ? lw_alloc(b->arena, size + 1, 1) : NULL};
    contents.shape = (lw_shape){1, {size / contents.fill.element.bytes}};
    LW_PUSH(b->arena, contents.fill.list, 0);
    uint32_t id = lw_add_buffer(b, name, &contents, space);
    if (id != LW_NONE && initial.size)
        memcpy(b->dispatch.allocations.items[id].bytes, initial.data, LW_MIN(initial.size, size));
    return id;
}

bool lw_adopt_buffer(lw_binder *b, lw_allocation allocation)
{
    lw_buffer buffer = {.contents = {.fill.element = {'u', 1}, .shape = {1, {allocation.size}}},
                        .type_unknown = true};
    if (!b->launch->runs_in_place) {
        const uint8_t *original = allocation.bytes;
        buffer.reserved = allocation.size + 1;
        if (!(allocation.bytes = lw_pages_reserve(buffer.reserved)))
            return LW_FAIL(b->problem, LW_UNSUPPORTED, "the system has no memory for a copy of %s",
                           allocation.name);
        memcpy(allocation.bytes, original, allocation.size);
    }
    LW_PUSH(b->arena, b->dispatch.allocations, allocation);
    LW_PUSH(b->arena, b->buffers, buffer);
    return true;
}

void lw_set_buffer_type(lw_binder *b, uint32_t allocation, lw_element element)
{
    uint64_t size = b->dispatch.allocations.items[allocation].size;
    lw_buffer_contents *contents = &b->buffers.items[allocation].contents;
    if (size % element.bytes)
        return;
    b->buffers.items[allocation].type_unknown = false;
    contents->fill.element = element;
    contents->shape.extents[0] = size / element.bytes;
}

void lw_name_buffer(lw_binder *b, uint32_t allocation, const char *name)
{
    if (allocation != LW_NONE && name && *name)
        LW_PUSH(b->arena, b->buffers.items[allocation].names, name);
}

bool lw_split_setting(lw_binder *b, const char *option, const char *text, const char **name,
                      const char **value)
{
    size_t size = strcspn(text, "=");
    *name = lw_strndup(b->arena, text, size);
    *value = text + size + (text[size] != 0);
    return (size && **value) ||
           LW_FAIL(b->problem, LW_BAD_USAGE, "`%s %s` needs a name, `=` and a value", option, text);
}

// Finds the buffer that --save names. The views of a descriptor heap give several buffers one name,
// which then means the one that the shader used.
static uint32_t find_buffer(lw_binder *b, const char *name)
{
    const lw_allocation *allocations = b->dispatch.allocations.items;
    lw_strings names = {0};
    uint32_t found = LW_NONE;
    for (uint32_t id = 0; id < b->buffers.count; id++) {
        lw_strings_append(b->arena, &names, &b->buffers.items[id].names);
        if (lw_strings_contain(&b->buffers.items[id].names, name) &&
            (found == LW_NONE ||
             (b->buffers.items[id].array && !allocations[found].used && allocations[id].used)))
            found = id;
    }
    if (found == LW_NONE)
        lw_problem_set(b->problem, LW_BAD_USAGE, "--save: there is no buffer named `%s`%s", name,
                       names.count ? lw_suggest(b->arena, name, names.items, names.count) : "");
    return found;
}

// A buffer may be written back to the file that it came from, but not over another's.
static bool is_input_of_another(const lw_binder *b, uint32_t id, const char *path)
{
    const char *own = b->buffers.items[id].contents.path;
    if (own && lw_same_file(b->arena, own, path))
        return false;
    for (uint32_t i = 0; i < b->files_read.count; i++)
        if (lw_same_file(b->arena, b->files_read.items[i], path))
            return true;
    return false;
}

static bool save(lw_binder *b, const char *name, const char *path, bool writes)
{
    uint32_t id = find_buffer(b, name);
    if (id == LW_NONE)
        return false;
    lw_file_kind existing = lw_file_info_of(path).kind;
    if (lw_file_info_of(lw_path_folder(b->arena, path)).kind != LW_FOLDER ||
        existing == LW_FOLDER || existing == LW_SPECIAL)
        return LW_FAIL(b->problem, LW_BAD_USAGE,
                       "--save: cannot write %s, since it is not an ordinary file or its folder "
                       "does not exist",
                       path);
    if (!writes && is_input_of_another(b, id, path))
        return LW_FAIL(b->problem, LW_BAD_USAGE,
                       "--save would replace %s, which this run reads for another value; give it "
                       "another name to write to",
                       path);
    const lw_allocation *allocation = &b->dispatch.allocations.items[id];
    lw_buffer_contents *contents = &b->buffers.items[id].contents;
    uint64_t each = contents->fill.element.bytes;
    if (writes && b->buffers.items[id].type_unknown)
        lw_assume(b, "the type of %s is not known, so %s has its bytes as %s", allocation->name,
                  path, lw_element_name(b->arena, contents->fill.element));
    if (writes && b->buffers.items[id].array && !strchr(name, '['))
        lw_assume(
            b,
            "%s is an array, so %s has its first element; save the next with --save '%s[1]=FILE'",
            b->buffers.items[id].array, path, b->buffers.items[id].names.items[0]);
    lw_shape shape = contents->shape.rank ? contents->shape
                                          : (lw_shape){1, {(allocation->used + each - 1) / each}};
    lw_bytes parts[] = {lw_npy_header(b->arena, contents->fill.element, &shape),
                        {(const char *)allocation->bytes, lw_shape_count(&shape) * each}};
    return !writes || lw_file_save(b->arena, path, parts, LW_COUNT(parts), b->problem);
}

bool lw_save_buffers(lw_binder *b, bool writes)
{
    const char *name = NULL, *path = NULL;
    for (const char **at = b->launch->saves.items;
         at < b->launch->saves.items + b->launch->saves.count; at++)
        if (!lw_split_setting(b, "--save", *at, &name, &path) || !save(b, name, path, writes))
            return false;
    return true;
}

// A made-up buffer as an assumption lists it, or NULL if the run never touched it.
static const char *describe_made_up(const lw_binder *b, uint32_t id)
{
    const lw_allocation *a = &b->dispatch.allocations.items[id];
    if (a->limit)
        return a->used ? lw_format(b->arena, "%s (%" PRIu64 " bytes)", a->name, a->used) : NULL;
    return b->buffers.items[id].array ? b->buffers.items[id].array : a->name;
}

uint64_t lw_note_made_up(lw_binder *b)
{
    uint64_t set = 0;
    lw_map fill_ids = {.arena = b->arena}, listed = {.arena = b->arena};
    LW_VEC(lw_text) sentences = {0}; // one for each kind of fill
    for (uint32_t i = 0; i < b->buffers.count; i++) {
        const lw_buffer_contents *contents = &b->buffers.items[i].contents;
        if (!contents->made_up)
            continue;
        set |= UINT64_C(1) << i % 64;
        const char *buffer = describe_made_up(b, i),
                   *fill = lw_describe_fill(b->arena, &contents->fill);
        if (!buffer ||
            lw_map_intern_string(&listed, lw_format(b->arena, "%s %s", buffer, fill), i) != i)
            continue;
        uint32_t id = lw_map_intern_string(&fill_ids, fill, sentences.count);
        if (id < sentences.count) {
            lw_text_printf(&sentences.items[id], ", %s", buffer);
            continue;
        }
        LW_PUSH(b->arena, sentences, (lw_text){.arena = b->arena});
        lw_text_printf(&LW_LAST(sentences), "%s were made up for %s", fill, buffer);
    }
    for (uint32_t i = 0; i < sentences.count; i++)
        lw_assume(b, "%s; give real data with --arg NAME=@FILE.npy",
                  lw_text_string(&sentences.items[i]));
    return set;
}

void lw_free_buffers(lw_binder *b)
{
    for (uint32_t i = 0; i < b->buffers.count; i++)
        if (b->buffers.items[i].reserved)
            lw_pages_free(b->dispatch.allocations.items[i].bytes, b->buffers.items[i].reserved);
}
