// Reads the kernels' metadata from a code object, where it is a MessagePack map in an ELF note. See
// "Code Object V3 and Above Note Records" in LLVM's "User Guide for AMDGPU Backend".

#include "isa/amd/parser.h"

#include <msgpack.h>
#include <string.h>

enum {
    ELF_SECTIONS_AT = 40,
    ELF_SECTION_COUNT_AT = 60,
    SECTION_BYTES = 64,
    SECTION_TYPE_AT = 4,
    SECTION_OFFSET_AT = 24,
    SECTION_SIZE_AT = 32,
    SHT_NOTE = 7,
    NOTE_HEADER_BYTES = 12, // the sizes of the name and of the contents, and then the type
    NT_AMDGPU_METADATA = 32,
};

static const char NOTE_NAME[] = "AMDGPU";

// NULL for anything but a string.
static const char *string_of(lw_arena *arena, msgpack_object object)
{
    if (object.type != MSGPACK_OBJECT_STR)
        return NULL;
    return object.via.str.size ? lw_strndup(arena, object.via.str.ptr, object.via.str.size) : "";
}

// LW_NONE for anything but a number that fits.
static uint32_t number_of(msgpack_object object)
{
    bool fits = object.type == MSGPACK_OBJECT_POSITIVE_INTEGER && object.via.u64 < LW_NONE;
    return fits ? (uint32_t)object.via.u64 : LW_NONE;
}

// Empty for anything but an array.
static msgpack_object_array array_of(msgpack_object object)
{
    return object.type == MSGPACK_OBJECT_ARRAY ? object.via.array : (msgpack_object_array){0};
}

// Empty for anything but a map.
static msgpack_object_map map_of(msgpack_object object)
{
    return object.type == MSGPACK_OBJECT_MAP ? object.via.map : (msgpack_object_map){0};
}

static lw_amd_argument read_argument(lw_arena *arena, msgpack_object_map fields)
{
    lw_amd_argument argument = {0};
    for (uint32_t i = 0; i < fields.size; i++) {
        const char *key = string_of(arena, fields.ptr[i].key);
        if (key)
            amd_describe_argument(&argument, key, string_of(arena, fields.ptr[i].val),
                                  number_of(fields.ptr[i].val));
    }
    return argument;
}

static void read_kernel(amd_parser *p, msgpack_object_map fields)
{
    for (uint32_t i = 0; i < fields.size; i++) {
        const char *key = string_of(p->arena, fields.ptr[i].key);
        msgpack_object value = fields.ptr[i].val;
        msgpack_object_array items = array_of(value);
        if (lw_equal(key, ".name")) {
            p->described.symbol = string_of(p->arena, value);
        } else if (lw_equal(key, ".args")) {
            for (uint32_t k = 0; k < items.size; k++)
                LW_PUSH(p->arena, p->described.arguments,
                        read_argument(p->arena, map_of(items.ptr[k])));
        } else if (lw_equal(key, ".reqd_workgroup_size")) {
            for (uint32_t k = 0; k < LW_MIN(items.size, 3); k++)
                amd_describe_kernel(p, lw_format(p->arena, "%s%u", key, k),
                                    number_of(items.ptr[k]));
        } else if (key) {
            amd_describe_kernel(p, key, number_of(value));
        }
    }
    amd_end_metadata(p);
}

static bool read_metadata(amd_parser *p, lw_bytes bytes)
{
    msgpack_unpacked unpacked;
    msgpack_unpacked_init(&unpacked);
    bool good =
        msgpack_unpack_next(&unpacked, bytes.data, bytes.size, NULL) == MSGPACK_UNPACK_SUCCESS &&
        unpacked.data.type == MSGPACK_OBJECT_MAP;
    for (uint32_t i = 0; good && i < unpacked.data.via.map.size; i++) {
        msgpack_object_kv entry = unpacked.data.via.map.ptr[i];
        if (!lw_equal(string_of(p->arena, entry.key), "amdhsa.kernels"))
            continue;
        msgpack_object_array kernels = array_of(entry.val);
        for (uint32_t k = 0; k < kernels.size; k++)
            read_kernel(p, map_of(kernels.ptr[k]));
    }
    msgpack_unpacked_destroy(&unpacked);
    return good;
}

static uint64_t padded(uint64_t size)
{
    return (size + 3) / 4 * 4;
}

// The linker joins its inputs' notes, so a section can hold several with metadata.
static bool read_notes(amd_parser *p, lw_bytes section)
{
    for (uint64_t at = 0; at + NOTE_HEADER_BYTES <= section.size;) {
        uint64_t name_size = lw_number_at(section, at, 4), size = lw_number_at(section, at + 4, 4),
                 name = at + NOTE_HEADER_BYTES, contents = name + padded(name_size);
        if (contents + size > section.size)
            return false;
        if (lw_number_at(section, at + 8, 4) == NT_AMDGPU_METADATA &&
            name_size == sizeof NOTE_NAME && !memcmp(section.data + name, NOTE_NAME, name_size) &&
            !read_metadata(p, (lw_bytes){section.data + contents, size}))
            return false;
        at = contents + padded(size);
    }
    return true;
}

bool lw_amd_read_notes(lw_arena *arena, lw_bytes object, lw_amd_listing *listing)
{
    amd_parser p = {.arena = arena, .listing = *listing};
    uint64_t table = lw_number_at(object, ELF_SECTIONS_AT, 8),
             count = lw_number_at(object, ELF_SECTION_COUNT_AT, 2), unread = object.size;
    bool good = table <= object.size;
    // With too many sections for the ELF header, the first section's size is their count.
    if (good && table && !count)
        count = lw_number_at(object, table + SECTION_SIZE_AT, 8);
    good = good && count <= (object.size - table) / SECTION_BYTES;
    for (uint64_t i = 0; good && i < count; i++) {
        uint64_t header = table + i * SECTION_BYTES,
                 start = lw_number_at(object, header + SECTION_OFFSET_AT, 8),
                 size = lw_number_at(object, header + SECTION_SIZE_AT, 8);
        if (lw_number_at(object, header + SECTION_TYPE_AT, 4) != SHT_NOTE)
            continue;
        // Sections do not overlap, so together they are no larger than the file.
        good = size <= unread && start <= object.size - size &&
               read_notes(&p, (lw_bytes){object.data + start, size});
        unread -= size;
    }
    *listing = p.listing;
    return good;
}
