// The state of the language server, which its files share.
//
// One thread reads messages, and two check files. One checker takes open files that are quick to
// compile, and the other takes the rest, so that nvcc or a header's includers never delay a shader.
// Everything here is guarded by the server's lock, which a checker releases while it works.
#ifndef LW_LSP_SERVER_H
#define LW_LSP_SERVER_H

#include "api/editor.h"
#include "os/system.h"
#include "report/json_values.h"

#include <stdio.h>

typedef enum lsp_error {
    LSP_PARSE_ERROR = -32700,
    LSP_INVALID_REQUEST = -32600,
    LSP_METHOD_NOT_FOUND = -32601,
    LSP_INVALID_PARAMS = -32602,
    LSP_NOT_INITIALISED = -32002,
    LSP_CANCELLED = -32800,
    LSP_CONTENT_MODIFIED = -32801,
} lsp_error;

/// A file that is open, or is checked, or has diagnostics. It lasts as long as the server.
typedef struct lsp_file {
    const char *path; // its real path
    const char *uri;  // the client's name for it, once the client has opened it

    char *text; // NULL unless it is open
    size_t size;
    json_int_t version;

    uint32_t open_includes;    // how many open headers it includes and is checked on behalf of
    lw_report *report;         // the result of its last check, or NULL
    uint64_t changes, checked; // it is due for a check while these differ
    bool busy;                 // a checker is working on it
    LW_VEC(struct lsp_file *) includers; // the files that are checked on its behalf
    LW_VEC(struct lsp_file *) parts;     // every file that a check of it has ever read
    enum {
        LSP_UNSEARCHED,
        LSP_SEARCH_DUE,
        LSP_SEARCHING,
        LSP_SEARCHED
    } search; // the state of the search for its includers
    bool has_more_includers;

    bool diagnostics_changed; // its diagnostics may have changed
    uint64_t published;       // a hash of the diagnostics that were last sent
} lsp_file;

typedef struct lsp_server {
    lw_arena arena;
    lw_lock *lock;
    FILE *in, *out;
    lw_options options;
    bool initialised, shut_down, ending;
    bool markdown, refreshes_hints, watches, takes_edits; // the client's capabilities
    uint32_t requests_sent;
    lw_strings folders;
    lw_map file_ids;
    LW_VEC(lsp_file *) files;
    json_t *waiting; // requests about files that are being checked
} lsp_server;

// wire.c
/// False at the end of the input, or where a header leaves no way to find the next message.
/// `*message` is NULL for one that is not JSON.
bool lsp_read(FILE *in, json_t **message);
/// These take ownership of the JSON value that they send.
void lsp_send(lsp_server *s, json_t *message);
void lsp_answer(lsp_server *s, const json_t *request, json_t *result);
void lsp_refuse(lsp_server *s, const json_t *request, lsp_error error, const char *message);

// positions.c: lines count from 1 here, and from 0 on the wire
/// A line of an open file, without its end; empty past the last.
lw_bytes lsp_line(const lsp_file *file, uint32_t line);
uint32_t lsp_line_count(const lsp_file *file);
/// The UTF-16 units in the first `characters` of a line.
uint32_t lsp_units(lw_bytes line, uint32_t characters);
/// The offset in a line after that many UTF-16 units.
size_t lsp_offset(lw_bytes line, json_int_t units);
json_t *lsp_position(uint32_t line, uint32_t units);
/// The position of a column, in characters from 1, in an open file.
json_t *lsp_column(const lsp_file *file, uint32_t line, uint32_t column);
json_t *lsp_range(const lsp_file *file, const lw_place *place);

// files.c
lsp_file *lsp_file_at(lsp_server *s, lw_arena *scratch, const char *path);
/// The open file that a message's `textDocument` names, or NULL.
lsp_file *lsp_document(lsp_server *s, const json_t *params);
void lsp_open(lsp_server *s, const json_t *params);
void lsp_change(lsp_server *s, const json_t *params);
void lsp_close(lsp_server *s, const json_t *params);
/// Something on disk has changed, so everything is checked again.
void lsp_save(lsp_server *s, const json_t *params);
bool lsp_is_checked(const lsp_file *file);
/// Replaces the includers that are checked on behalf of `file`.
void lsp_set_includers(lsp_server *s, lw_arena *scratch, lsp_file *file, const lw_strings *paths);
/// The report of `owner`, if it is up to date and can say something of `file`.
const lw_report *lsp_report_on(const lsp_file *owner, const lsp_file *file);
/// Whether the checks that concern the file have finished, so that its results can be shown.
bool lsp_is_settled(const lsp_server *s, const lsp_file *file);

// checker.c
void lsp_run_checker(lsp_server *s, bool slow);

// diagnostics.c
json_t *lsp_diagnostics(lsp_server *s, lw_arena *scratch, lsp_file *file);
/// Sends the diagnostics of each file that is settled, if they may have changed.
void lsp_publish(lsp_server *s);

// features.c
/// Whether the method is one of those that wait for a check.
bool lsp_is_feature(const char *method);
/// Answers the waiting requests whose files are settled.
void lsp_answer_waiting(lsp_server *s);
/// Answers with an error the waiting requests that have this id, or else that are about this file.
void lsp_drop_waiting(lsp_server *s, const json_t *id, const lsp_file *file);

#endif
