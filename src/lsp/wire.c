// JSON-RPC messages, each after a header with its length.

#include "lsp/server.h"

#include <stdlib.h>
#include <string.h>

enum {
    LONGEST_HEADER = 1024,
    MOST_HEADERS = 64,
    LARGEST_MESSAGE = 1 << 28,
};

static bool is_surrogate(const char *at, bool high)
{
    return at[0] == '\\' && at[1] == 'u' && (at[2] | 0x20) == 'd' &&
           strspn(at + 3, "0123456789abcdefABCDEF") >= 3 &&
           strchr(high ? "89abAB" : "cdefCDEF", at[3]);
}

// An editor's text can hold half a surrogate pair, a zero or a stray byte, none of which Jansson
// takes. Each becomes another character of one UTF-16 unit, so that positions stay as they are.
static void repair(char *text, size_t size)
{
    uint32_t ignored = 0;
    for (char *at = text; at < text + size;) {
        size_t length = lw_utf8_decode(at, (size_t)(text + size - at), &ignored);
        if (is_surrogate(at, true) && is_surrogate(at + 6, false))
            length = 12;
        else if (is_surrogate(at, true) || is_surrogate(at, false) || lw_starts_with(at, "\\u0000"))
            memcpy(at + 2, (char[]){'f', 'f', 'f', 'd'}, 4);
        else if (at[0] == '\\' && at[1] == '\\')
            length = 2;
        else if (!length)
            *at = '?';
        at += LW_MAX(length, 1);
    }
}

static bool read_length(FILE *in, uint32_t *size)
{
    static const char NAME[] = "Content-Length:";
    char line[LONGEST_HEADER];
    bool given = false;
    for (int i = 0; i < MOST_HEADERS && fgets(line, sizeof line, in) && strchr(line, '\n'); i++) {
        size_t end = strlen(line);
        while (end && strchr(" \t\r\n", line[end - 1]))
            line[--end] = 0;
        if (!end && given)
            return *size <= LARGEST_MESSAGE;
        if (lw_starts_with_any_case(line, NAME) &&
            !(given = lw_parse_u32(line + strlen(NAME) + strspn(line + strlen(NAME), " \t"), size)))
            return false;
    }
    return false;
}

bool lsp_read(FILE *in, json_t **message)
{
    uint32_t size = 0;
    char *text = read_length(in, &size) ? lw_must(calloc((size_t)size + 1, 1)) : NULL;
    bool whole = text && fread(text, 1, size, in) == size;
    if (whole)
        repair(text, size);
    *message = whole ? json_loadb(text, size, JSON_DECODE_ANY, NULL) : NULL;
    free(text);
    return whole;
}

void lsp_send(lsp_server *s, json_t *message)
{
    lw_arena arena = {0};
    lw_text text = {.arena = &arena};
    json_object_set_new(lw_must(message), "jsonrpc", json_string("2.0"));
    lw_json_print(&text, message, false);
    fprintf(s->out, "Content-Length: %zu\r\n\r\n%s", text.size, text.data);
    s->ending |= fflush(s->out) != 0;
    json_decref(message);
    lw_arena_free(&arena);
}

void lsp_answer(lsp_server *s, const json_t *request, json_t *result)
{
    lsp_send(s, json_pack("{sO? so?}", "id", json_object_get(request, "id"), "result", result));
}

void lsp_refuse(lsp_server *s, const json_t *request, lsp_error error, const char *message)
{
    lsp_send(s, json_pack("{sO? s{si ss}}", "id", json_object_get(request, "id"), "error", "code",
                          error, "message", message));
}
