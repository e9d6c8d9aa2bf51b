// Finds the pieces of a file that are each compiled for one target: the code objects in a program
// or an offload bundle, and the listings that clang joins when it is given several targets.

#include "isa/amd/amd.h"

#include <string.h>

// From "ELF Code Object" in LLVM's "User Guide for AMDGPU Backend".
enum {
    ELF_HEADER = 64,
    ELF_OS_AT = 7,
    ELF_ABI_VERSION_AT = 8,
    ELF_MACHINE_AT = 18,
    ELF_SECTIONS_AT = 40,
    ELF_FLAGS_AT = 48,
    ELF_SECTION_SIZE_AT = 58,
    ELF_SECTION_COUNT_AT = 60,
    MACHINE_AMDGPU = 224,
    OS_HSA = 64,
    ABI_VERSION_OF_V4 = 2,
};

// From version 4, a feature's two bits mean: unsupported, any, off, on.
static lw_feature_setting setting_of(uint32_t bits)
{
    return bits == 3 ? LW_FEATURE_ON : bits == 2 ? LW_FEATURE_OFF : LW_FEATURE_ANY;
}

static lw_amd_part object_at(lw_arena *arena, lw_bytes object)
{
    uint32_t flags = (uint32_t)lw_number_at(object, ELF_FLAGS_AT, 4);
    lw_amd_part part = {.bytes = object, .target.processor = lw_processor_numbered(flags & 0xff)};
    if (lw_number_at(object, ELF_OS_AT, 1) == OS_HSA &&
        lw_number_at(object, ELF_ABI_VERSION_AT, 1) >= ABI_VERSION_OF_V4) {
        part.target.xnack = setting_of(flags >> 8 & 3);
        part.target.sramecc = setting_of(flags >> 10 & 3);
    }
    part.name = part.target.processor ? lw_amd_target_name(arena, part.target)
                                      : lw_format(arena, "processor 0x%02x", flags & 0xff);
    return part;
}

// An ELF file from LLVM ends with its table of sections.
lw_amd_parts lw_find_code_objects(lw_arena *arena, lw_bytes file)
{
    lw_amd_parts found = {0};
    const char *end = file.data + file.size;
    for (const char *at = file.data;
         (at = memchr(at, 0x7f, (size_t)(end - at))) && end - at >= ELF_HEADER; at++) {
        lw_bytes rest = {at, (size_t)(end - at)};
        if (memcmp(at, "\177ELF", 4) != 0 ||
            lw_number_at(rest, ELF_MACHINE_AT, 2) != MACHINE_AMDGPU)
            continue;
        uint64_t size = lw_number_at(rest, ELF_SECTIONS_AT, 8) +
                        lw_number_at(rest, ELF_SECTION_SIZE_AT, 2) *
                            lw_number_at(rest, ELF_SECTION_COUNT_AT, 2);
        rest.size = at == file.data || size < ELF_HEADER ? rest.size : LW_MIN(size, rest.size);
        LW_PUSH(arena, found, object_at(arena, rest));
        at += rest.size - 1;
    }
    return found;
}

// The header is "CCOB", a version from 1, and 0 for zlib or 1 for zstd. The data that follows it
// starts as that method's does, which tells a bundle from the same letters in a program's strings.
bool lw_has_compressed_bundle(lw_bytes file)
{
    static const uint32_t header_sizes[] = {0, 20, 24, 32};
    const char *end = file.data + file.size;
    for (const char *at = file.data; (at = memchr(at, 'C', (size_t)(end - at))); at++) {
        lw_bytes rest = {at, (size_t)(end - at)};
        if (rest.size < 4 || memcmp(at, "CCOB", 4) != 0)
            continue;
        uint64_t version = lw_number_at(rest, 4, 2), method = lw_number_at(rest, 6, 2);
        if (!version || version >= LW_COUNT(header_sizes))
            continue;
        uint64_t start = lw_number_at(rest, header_sizes[version], 4);
        if ((method == 0 && (start & 0xff) == 0x78) || (method == 1 && start == 0xfd2fb528))
            return true;
    }
    return false;
}

// The name follows the triple, as in "amdgcn-amd-amdhsa--gfx90a:xnack-". Old compilers wrote
// features as "+xnack".
static const char *target_in(lw_arena *arena, const char *line)
{
    const char *text = lw_strndup(arena, line, strcspn(line, "\r\n")), *name = strstr(text, "gfx");
    if (!name)
        return NULL;
    size_t size = strcspn(name, ":+,\"' \t");
    return lw_strndup(arena, name, name[size] == ':' ? strcspn(name, ",\"' \t") : size);
}

static bool starts_listing(const char *line)
{
    return lw_starts_with(line, ".amdgcn_target");
}

static bool names_target(const char *line)
{
    return starts_listing(line) || lw_starts_with(line, ".amd_amdgpu_isa") ||
           lw_starts_with(line, "amdhsa.target:") || lw_starts_with(line, "Flags:");
}

lw_amd_parts lw_split_amd_listing(lw_arena *arena, const char *text)
{
    lw_amd_parts parts = {0};
    LW_PUSH(arena, parts, (lw_amd_part){.bytes.data = text});
    uint32_t lines = 0;
    for (const char *at = text; *at; lines++) {
        const char *line = at + strspn(at, " \t"),
                   *name = names_target(line) ? target_in(arena, line) : NULL;
        if (name && LW_LAST(parts).name && starts_listing(line))
            LW_PUSH(arena, parts, (lw_amd_part){.bytes.data = at, .lines_before = lines});
        if (name && !LW_LAST(parts).name) {
            LW_LAST(parts).name = name;
            LW_LAST(parts).target = lw_amd_target_named(name);
        }
        at += strcspn(at, "\n");
        at += *at == '\n';
    }
    for (uint32_t i = 0; i < parts.count; i++) {
        lw_bytes *own = &parts.items[i].bytes;
        own->size = i + 1 < parts.count ? (size_t)(parts.items[i + 1].bytes.data - own->data)
                                        : strlen(own->data);
        own->data = parts.count > 1 ? lw_strndup(arena, own->data, own->size) : text;
    }
    return parts;
}
