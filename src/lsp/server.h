// What the language server's files share.
//
// One thread reads messages, and two check files: one for what is open and quick to compile, and
// one for the rest, so that nvcc or a header's includers never delay a shader. All that is here is
// under the server's lock, which a checker gives up while it works.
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
    const char *path; // real
    const char *uri;  // the client's, once it has opened it

    char *text; // NULL unless it is open
    size_t size;
    json_int_t version;

    uint32_t keepers;          // the open files that it is checked for, since it includes them
    lw_report *report;         // of its own last check, or NULL
    uint64_t changes, checked; // it is due for a check while these differ
    bool busy;
    LW_VEC(struct lsp_file *) includers, parts; // the second are all that it has ever read
    enum {
        LSP_UNSEARCHED,
        LSP_SEARCH_DUE,
        LSP_SEARCHING,
        LSP_SEARCHED
    } search; // for its includers
    bool has_more_includers;

    bool touched;       // its diagnostics may have changed
    uint64_t published; // a hash of the last that were sent
} lsp_file;

typedef struct lsp_server {
    lw_arena arena;
    lw_lock *lock;
    FILE *in, *out;
    lw_options options;
    bool initialised, shut_down, ending;
    bool markdown, refreshes_hints, watches, takes_edits; // what the client can take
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
/// These take over their last arguments.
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
/// Has these files checked for its sake, instead of those before.
void lsp_set_includers(lsp_server *s, lw_arena *scratch, lsp_file *file, const lw_strings *paths);
/// The report of `owner`, if it is up to date and can say something of `file`.
const lw_report *lsp_report_on(const lsp_file *owner, const lsp_file *file);
/// Whether what is known of the file is worth showing yet.
bool lsp_is_settled(const lsp_server *s, const lsp_file *file);

// checker.c
void lsp_run_checker(lsp_server *s, bool slow);

// diagnostics.c
json_t *lsp_diagnostics(lsp_server *s, lw_arena *scratch, lsp_file *file);
/// Sends those of the files that are touched and settled.
void lsp_publish(lsp_server *s);

// features.c
/// Whether the method is one of those that wait for a check.
bool lsp_is_feature(const char *method);
/// Answers the waiting requests whose files are settled.
void lsp_answer_waiting(lsp_server *s);
/// Refuses those with this id, or else those about this file.
void lsp_drop_waiting(lsp_server *s, const json_t *id, const lsp_file *file);

#endif
