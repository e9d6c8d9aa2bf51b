// Reads and writes NumPy's .npy files.
//
// A file is a magic string, a version, a length, a Python dictionary as text, and the data.

#include "launch/npy.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const char MAGIC[] = "\x93NUMPY";

enum {
    MAGIC_BYTES = sizeof MAGIC - 1,
    ALIGNMENT = 64
};

uint64_t lw_shape_count(const lw_shape *shape)
{
    uint64_t count = 1;
    for (uint32_t i = 0; i < shape->rank; i++)
        if (__builtin_mul_overflow(count, shape->extents[i], &count) || count >> 56)
            return UINT64_C(1) << 56;
    return count;
}

// What follows a key and its colon; "" if the key is not there.
static const char *value_of(const char *header, const char *key)
{
    const char *at = strstr(header, key);
    return at ? at + strlen(key) + strspn(at + strlen(key), "'\": \t\r\n") : "";
}

static bool read_shape(const char *at, lw_shape *shape)
{
    *shape = (lw_shape){0};
    if (*at++ != '(')
        return false;
    for (char *end = NULL; *(at += strspn(at, ", \t\r\nL")) != ')'; at = end) {
        if (*at < '0' || *at > '9' || shape->rank == LW_MOST_AXES)
            return false;
        shape->extents[shape->rank++] = strtoull(at, &end, 10);
    }
    return true;
}

static bool read_header(lw_arena *arena, const char *header, lw_element *element, lw_shape *shape,
                        lw_problem *problem)
{
    const char *type = value_of(header, "descr");
    if (*type && !strchr("<>|=[", *type))
        type = lw_format(arena, "=%s", type);
    if (*type == '[' || (*type && type[1] == 'O'))
        return LW_FAIL(problem, LW_UNSUPPORTED,
                       *type == '[' ? "it holds records rather than plain numbers; save "
                                      "`array.view(numpy.uint8)` instead"
                                    : "it holds Python objects; convert them with `array.astype`");
    if (!*type || !read_shape(value_of(header, "shape"), shape))
        return LW_FAIL(problem, LW_BAD_INPUT,
                       "its header has no type, or no shape of up to %d axes", LW_MOST_AXES);
    // A complex number is read as two floats, and a boolean as an unsigned byte.
    bool complex = type[1] == 'c';
    int kind = type[1] == 'b' ? 'u' : type[1];
    unsigned long bytes = type[1] ? strtoul(type + 2, NULL, 10) >> complex : 0;
    if (bytes > 8 ||
        !lw_element_parse(lw_format(arena, "%c%lu", complex ? 'f' : kind, bytes * 8), element))
        return LW_FAIL(
            problem, LW_UNSUPPORTED,
            "it holds `%.*s` rather than plain numbers; save `array.view(numpy.uint8)` instead",
            (int)LW_MIN(strcspn(type, "'\""), 20), type);
    uint32_t long_axes = 0;
    for (uint32_t i = 0; i < shape->rank; i++)
        long_axes += shape->extents[i] > 1;
    if (*value_of(header, "fortran_order") == 'T' && long_axes > 1)
        return LW_FAIL(problem, LW_UNSUPPORTED,
                       "it is in Fortran order, as a transposed array is; save "
                       "`numpy.ascontiguousarray(array)` instead");
    if (complex && shape->rank == LW_MOST_AXES)
        return LW_FAIL(problem, LW_UNSUPPORTED,
                       "it has over %d axes, counting one for the parts of its complex numbers",
                       LW_MOST_AXES);
    if (complex)
        shape->extents[shape->rank++] = 2;
    return true;
}

bool lw_npy_read(lw_arena *arena, lw_bytes file, lw_element *element, lw_shape *shape,
                 uint8_t **data, lw_problem *problem)
{
    uint8_t *bytes = (uint8_t *)file.data;
    if (file.size < MAGIC_BYTES + 6 || memcmp(bytes, MAGIC, MAGIC_BYTES) != 0)
        return LW_FAIL(problem, LW_BAD_INPUT,
                       lw_starts_with(file.data, "PK")
                           ? "it is a .npz archive; save one array with `numpy.save`"
                           : "it does not start as a .npy file does");
    uint32_t version = bytes[MAGIC_BYTES], length = 0;
    if (version < 1 || version > 3)
        return LW_FAIL(problem, LW_UNSUPPORTED,
                       "it has version %u of the .npy format, and lanewise reads 1 to 3", version);
    size_t start = MAGIC_BYTES + (version == 1 ? 4 : 6);
    memcpy(&length, bytes + MAGIC_BYTES + 2, start - MAGIC_BYTES - 2);
    if (length > file.size - start)
        return LW_FAIL(problem, LW_BAD_INPUT, "it ends inside its header");
    const char *header = lw_strndup(arena, file.data + start, length);
    if (!read_header(arena, header, element, shape, problem))
        return false;
    uint64_t size = lw_shape_count(shape) * element->bytes;
    if (size > file.size - start - length)
        return LW_FAIL(problem, LW_BAD_INPUT,
                       "its shape needs %" PRIu64 " bytes of data, and it has %zu", size,
                       file.size - start - length);
    *data = (start + length) % 8 ? memmove(bytes, bytes + start + length, size)
                                 : bytes + start + length;
    for (uint64_t at = 0; *value_of(header, "descr") == '>' && at < size; at += element->bytes) {
        for (uint8_t *low = *data + at, *high = low + element->bytes - 1; low < high;
             low++, high--) {
            uint8_t byte = *low;
            *low = *high;
            *high = byte;
        }
    }
    return true;
}

lw_bytes lw_npy_header(lw_arena *arena, lw_element element, const lw_shape *shape)
{
    lw_text text = {.arena = arena};
    lw_text_add(&text, MAGIC, MAGIC_BYTES);
    lw_text_add(&text, "\1\0\0\0", 4);
    lw_text_printf(&text, "{'descr': '%c%c%d', 'fortran_order': False, 'shape': (",
                   element.bytes > 1 ? '<' : '|', element.kind == 'b' ? 'u' : element.kind,
                   element.bytes);
    for (uint32_t i = 0; i < shape->rank; i++)
        lw_text_printf(&text, "%" PRIu64 ", ", shape->extents[i]);
    lw_text_put(&text, "), }");
    lw_text_repeat(&text, ' ', ALIGNMENT - 1 - text.size % ALIGNMENT);
    lw_text_char(&text, '\n');
    uint16_t length = (uint16_t)(text.size - MAGIC_BYTES - 4);
    memcpy(text.data + MAGIC_BYTES + 2, &length, sizeof length);
    return lw_text_bytes(&text);
}
