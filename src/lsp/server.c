// The protocol's life cycle, and which handler each message goes to.

#include "lsp/lsp.h"

#include "lsp/server.h"

#include <stdlib.h>

enum {
    INCREMENTAL = 2
};

static const json_t *member(const json_t *object, const char *const *keys)
{
    for (; *keys; keys++)
        object = json_object_get(object, *keys);
    return object;
}

#define MEMBER(object, ...) member(object, (const char *[]){__VA_ARGS__, NULL})

static void add_folder(lsp_server *s, const json_t *uri)
{
    const char *path =
                   json_is_string(uri) ? lw_path_of_uri(&s->arena, json_string_value(uri)) : NULL,
               *real = path ? lw_file_real_path(&s->arena, path) : NULL;
    if (real && !lw_strings_contain(&s->folders, real))
        LW_PUSH(&s->arena, s->folders, real);
}

static json_t *initialise(lsp_server *s, const json_t *params)
{
    const json_t *folders = MEMBER(params, "workspaceFolders"),
                 *formats =
                     MEMBER(params, "capabilities", "textDocument", "hover", "contentFormat");
    for (size_t i = 0; i < json_array_size(folders); i++)
        add_folder(s, MEMBER(json_array_get(folders, i), "uri"));
    add_folder(s, MEMBER(params, "rootUri"));
    s->markdown = lw_equal(json_string_value(json_array_get(formats, 0)), "markdown");
    s->refreshes_hints =
        json_is_true(MEMBER(params, "capabilities", "workspace", "inlayHint", "refreshSupport"));
    s->watches = json_is_true(MEMBER(params, "capabilities", "workspace", "didChangeWatchedFiles",
                                     "dynamicRegistration"));
    s->takes_edits =
        MEMBER(params, "capabilities", "textDocument", "codeAction", "codeActionLiteralSupport");
    s->initialised = true;
    return json_pack("{s{ss s{sb si sb} sb sb so} s{ss ss}}", "capabilities", "positionEncoding",
                     "utf-16", "textDocumentSync", "openClose", true, "change", INCREMENTAL, "save",
                     true, "hoverProvider", true, "inlayHintProvider", true, "codeActionProvider",
                     s->takes_edits ? json_pack("{s[s]}", "codeActionKinds", "quickfix")
                                    : json_false(),
                     "serverInfo", "name", "lanewise", "version", lw_version());
}

static void watch_files(lsp_server *s, const json_t *params)
{
    (void)params;
    if (s->watches)
        lsp_send(s, json_pack("{si ss s{s[{ss ss s{s[{ss} {ss}]}}]}}", "id", ++s->requests_sent,
                              "method", "client/registerCapability", "params", "registrations",
                              "id", "files", "method", "workspace/didChangeWatchedFiles",
                              "registerOptions", "watchers", "globPattern", "**/lanewise*.json",
                              "globPattern", lw_source_pattern(&s->arena)));
}

static void cancel(lsp_server *s, const json_t *params)
{
    lsp_drop_waiting(s, json_object_get(params, "id"), NULL);
}

static void take_notice(lsp_server *s, const char *method, const json_t *params)
{
    static const struct {
        const char *method;
        void (*handle)(lsp_server *s, const json_t *params);
    } handlers[] = {{"textDocument/didOpen", lsp_open},
                    {"textDocument/didChange", lsp_change},
                    {"textDocument/didClose", lsp_close},
                    {"textDocument/didSave", lsp_save},
                    {"workspace/didChangeWatchedFiles", lsp_save},
                    {"$/cancelRequest", cancel},
                    {"initialized", watch_files}};
    for (size_t i = 0; s->initialised && !s->shut_down && i < LW_COUNT(handlers); i++)
        if (lw_equal(method, handlers[i].method))
            handlers[i].handle(s, params);
    s->ending |= lw_equal(method, "exit");
}

static void take_request(lsp_server *s, const char *method, json_t *request)
{
    bool starts = lw_equal(method, "initialize");
    if (s->shut_down || (starts && s->initialised)) {
        lsp_refuse(s, request, LSP_INVALID_REQUEST,
                   s->shut_down ? "the server has been shut down"
                                : "the server is running already");
    } else if (starts) {
        lsp_answer(s, request, initialise(s, json_object_get(request, "params")));
    } else if (!s->initialised) {
        lsp_refuse(s, request, LSP_NOT_INITIALISED, "the first request should be `initialize`");
    } else if (lw_equal(method, "shutdown")) {
        for (uint32_t i = 0; i < s->files.count; i++)
            lsp_drop_waiting(s, NULL, s->files.items[i]);
        s->shut_down = true;
        lsp_answer(s, request, NULL);
    } else if (!lsp_is_feature(method)) {
        lsp_refuse(s, request, LSP_METHOD_NOT_FOUND, "lanewise has no such method");
    } else if (!json_is_string(MEMBER(request, "params", "textDocument", "uri"))) {
        lsp_refuse(s, request, LSP_INVALID_PARAMS, "`textDocument.uri` is missing");
    } else {
        json_array_append(s->waiting, request);
    }
}

static void take_message(lsp_server *s, json_t *message)
{
    const char *method = json_string_value(json_object_get(message, "method"));
    if (!message)
        lsp_refuse(s, NULL, LSP_PARSE_ERROR, "the message is not JSON");
    else if (method && json_object_get(message, "id"))
        take_request(s, method, message);
    else if (method)
        take_notice(s, method, json_object_get(message, "params"));
    else if (!json_object_get(message, "result") && !json_object_get(message, "error"))
        lsp_refuse(s, message, LSP_INVALID_REQUEST, "the message has no method");
    lsp_publish(s);
    lsp_answer_waiting(s);
}

static void read_messages(lsp_server *s)
{
    for (bool ending = false; !ending;) {
        json_t *message = NULL;
        bool read = lsp_read(s->in, &message);
        lw_lock_acquire(s->lock);
        if (read)
            take_message(s, message);
        json_decref(message);
        ending = s->ending |= !read;
        lw_lock_wake(s->lock);
        lw_lock_release(s->lock);
    }
}

static void check_quick_files(void *server)
{
    lsp_run_checker(server, false);
}

static void check_slow_files(void *server)
{
    lsp_run_checker(server, true);
}

int lw_serve_editor(const lw_options *options, FILE *in, FILE *out)
{
    lsp_server s = {
        .lock = lw_lock_new(), .in = in, .out = out, .options = *options, .waiting = json_array()};
    s.file_ids.arena = &s.arena;
    lw_thread *checkers[] = {lw_must(lw_thread_start(check_quick_files, &s)),
                             lw_must(lw_thread_start(check_slow_files, &s))};
    read_messages(&s);
    lw_thread_join(checkers[0]);
    lw_thread_join(checkers[1]);
    for (uint32_t i = 0; i < s.files.count; i++) {
        free(s.files.items[i]->text);
        lw_report_free(s.files.items[i]->report);
    }
    json_decref(s.waiting);
    lw_lock_free(s.lock);
    lw_arena_free(&s.arena);
    return !s.shut_down;
}
