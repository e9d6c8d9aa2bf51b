// An entry is one file, named after its key: a checksum, a status byte and the payload. It appears
// by a rename, so a reader never sees half of one, and the checksum catches what a crash of the
// machine or a stray edit leaves. A change of format takes a new folder.

#include "toolchain/cache.h"

#include "os/file.h"
#include "os/system.h"

#include <inttypes.h>
#include <string.h>
#include <time.h>
#include <xxhash.h>

#define FORMAT_FOLDER "compiled-v1"

enum {
    NAME_LENGTH = 32,
    DRAFT_SUFFIX = 7,
    ABANDONED_SECONDS = 3600,
    BLOCK_BYTES = 4096
};

lw_key lw_key_add(lw_key key, lw_bytes bytes)
{
    XXH128_hash_t part = XXH3_128bits(bytes.data, bytes.size);
    uint64_t both[] = {key.high, key.low, part.high64, part.low64};
    XXH128_hash_t whole = XXH3_128bits(both, sizeof both);
    return (lw_key){whole.high64, whole.low64};
}

lw_key lw_key_add_string(lw_key key, const char *string)
{
    return lw_key_add(key, (lw_bytes){string, strlen(string)});
}

const char *lw_cache_folder(lw_arena *arena, const char *base)
{
    if (!base)
        base = lw_environment(arena, "LANEWISE_CACHE_DIR");
    if (!base)
        base = lw_users_folder(arena, true);
    return base ? lw_path_join(arena, base, FORMAT_FOLDER) : NULL;
}

static const char *path_of(lw_arena *arena, const char *folder, lw_key key)
{
    return lw_format(arena, "%s/%016" PRIx64 "%016" PRIx64, folder, key.high, key.low);
}

bool lw_cache_get(lw_arena *arena, const char *folder, lw_key key, lw_compiled *compiled)
{
    const char *path = path_of(arena, folder, key);
    lw_problem ignored = {.arena = arena};
    lw_bytes bytes;
    uint64_t checksum = 0;
    if (!lw_file_read(arena, path, &bytes, &ignored) || bytes.size <= sizeof checksum)
        return false;
    memcpy(&checksum, bytes.data, sizeof checksum);
    bytes = (lw_bytes){bytes.data + sizeof checksum, bytes.size - sizeof checksum};
    if (checksum != XXH3_64bits_withSeed(bytes.data, bytes.size, key.low))
        return false;
    lw_file_touch(path);
    *compiled = (lw_compiled){bytes.data[0] != 0, {bytes.data + 1, bytes.size - 1}};
    return true;
}

bool lw_cache_put(lw_arena *arena, const char *folder, lw_key key, lw_compiled compiled)
{
    uint64_t checksum = 0;
    size_t size = sizeof checksum + 1 + compiled.bytes.size;
    char *entry = lw_alloc(arena, size, 1), *body = entry + sizeof checksum;
    body[0] = (char)compiled.succeeded;
    memcpy(body + 1, compiled.bytes.data, compiled.bytes.size);
    checksum = XXH3_64bits_withSeed(body, size - sizeof checksum, key.low);
    memcpy(entry, &checksum, sizeof checksum);
    return lw_folder_make(arena, folder) &&
           lw_file_replace(arena, path_of(arena, folder, key), (lw_bytes){entry, size});
}

typedef struct entry {
    const char *path;
    lw_file_info info;
} entry;

static int newest_first(const void *a, const void *b)
{
    const entry *x = a, *y = b;
    return (x->info.modified < y->info.modified) - (x->info.modified > y->info.modified);
}

void lw_cache_trim(const char *folder, uint64_t bytes)
{
    lw_arena arena = {0};
    lw_strings names = {0};
    LW_VEC(entry) entries = {0};
    lw_folder_list(&arena, folder, &names, NULL);
    for (uint32_t i = 0; i < names.count; i++) {
        if (strspn(names.items[i], "0123456789abcdef") != NAME_LENGTH)
            continue; // not ours
        entry e = {.path = lw_path_join(&arena, folder, names.items[i])};
        e.info = lw_file_info_of(e.path);
        if (strlen(names.items[i]) == NAME_LENGTH)
            LW_PUSH(&arena, entries, e);
        else if (strlen(names.items[i]) == NAME_LENGTH + DRAFT_SUFFIX &&
                 time(NULL) - e.info.modified / 1000000000 > ABANDONED_SECONDS)
            lw_file_remove(e.path);
    }
    lw_sort(entries.items, entries.count, sizeof *entries.items, newest_first);
    uint64_t total = 0;
    for (uint32_t i = 0; i < entries.count; i++) {
        total += (entries.items[i].info.size + BLOCK_BYTES - 1) / BLOCK_BYTES * BLOCK_BYTES;
        if (total > bytes)
            lw_file_remove(entries.items[i].path);
    }
    lw_arena_free(&arena);
}
