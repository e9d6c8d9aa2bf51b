// A thread that checks whatever is due. Edits that come during a check replace each other, and its
// result is dropped if any came.

#include "lsp/server.h"

#include "isa/sass/sass.h"

#include <string.h>

enum {
    MOST_INCLUDERS = 16,
    GRACE = 1000, // milliseconds for a stale compile to end, since killing Slang costs its start-up
};

typedef struct task {
    lsp_server *server;
    lsp_file *file;
    bool searches, slow;
    uint64_t changes, started;
} task;

static int is_outdated(void *data, size_t done, size_t total)
{
    (void)total;
    const task *t = data;
    lw_lock_acquire(t->server->lock);
    bool stale =
             !t->searches && t->file->changes != t->changes &&
             (done || lw_is_slow_to_check(t->file->path) || lw_milliseconds() - t->started > GRACE),
         ending = t->server->ending;
    lw_lock_release(t->server->lock);
    return stale || ending;
}

static task next_task(lsp_server *s, bool slow)
{
    task best = {.server = s, .slow = slow};
    for (uint32_t i = 0; i < s->files.count; i++) {
        lsp_file *file = s->files.items[i];
        bool checks = lsp_is_checked(file) && file->changes != file->checked && !file->busy &&
                      slow == (!file->text || lw_is_slow_to_check(file->path));
        if (checks && (!best.file || best.searches || (file->text && !best.file->text)))
            best = (task){s, file, false, slow, file->changes, 0};
        else if (slow && !best.file && file->search == LSP_SEARCH_DUE)
            best = (task){s, file, true, slow, file->changes, 0};
    }
    best.started = lw_milliseconds();
    return best;
}

static lw_editor_request make_request(lw_arena *arena, task *t)
{
    const lsp_server *s = t->server;
    lw_editor_request request = {.path = t->file->path, .options = s->options};
    request.options.progress = is_outdated;
    request.options.progress_data = t;
    for (uint32_t i = 0; i < s->files.count; i++) {
        const lsp_file *f = s->files.items[i];
        if (f->text && (f == t->file || !lw_equal(f->path, t->file->path)))
            LW_PUSH(arena, request.overlays,
                    (lw_overlay){f->path, {lw_strndup(arena, f->text, f->size), f->size}});
    }
    return request;
}

static void add_part(lsp_server *s, lw_arena *scratch, lsp_file *owner, const char *path)
{
    lsp_file *part = path && !lw_is_toolkit_header(path) ? lsp_file_at(s, scratch, path) : owner;
    for (uint32_t i = 0; i < owner->parts.count; i++)
        part = owner->parts.items[i] == part ? owner : part;
    if (!lw_equal(part->path, owner->path))
        LW_PUSH(&s->arena, owner->parts, part);
}

// Whether a file that it turns out to read was edited while it was checked.
static bool missed_an_edit(const lsp_file *file, const lw_editor_request *request)
{
    for (uint32_t i = 0; i < file->parts.count; i++) {
        const char *used = NULL;
        for (uint32_t k = 0; k < request->overlays.count; k++)
            used = request->overlays.items[k].path == file->parts.items[i]->path
                       ? request->overlays.items[k].text.data
                       : used;
        if (!lw_equal(used, file->parts.items[i]->text))
            return true;
    }
    return false;
}

static void check(lw_arena *arena, task *t, lw_compiler_pool *compilers)
{
    lsp_server *s = t->server;
    lsp_file *file = t->file;
    lw_editor_request request = make_request(arena, t);
    file->busy = true;
    lw_lock_release(s->lock);
    lw_report *report = lw_check_for_editor(&request, compilers);
    lw_lock_acquire(s->lock);
    file->busy = false;
    for (uint32_t i = 0; report && i < report->dependencies.count; i++)
        add_part(s, arena, file, report->dependencies.items[i]);
    for (uint32_t i = 0; report && i < report->failures.count; i++)
        add_part(s, arena, file, report->failures.items[i].place.file);
    if (!report || file->changes != t->changes || missed_an_edit(file, &request)) {
        lw_report_free(report);
        return;
    }
    lw_report_free(file->report);
    file->report = report;
    file->checked = t->changes;
    file->diagnostics_changed = true;
    for (uint32_t i = 0; i < s->files.count; i++)
        s->files.items[i]->diagnostics_changed |= lsp_report_on(file, s->files.items[i]) != NULL;
    if (file->text && file->search == LSP_UNSEARCHED && !report->analysed)
        file->search = LSP_SEARCH_DUE;
    // The client asks again by itself only for the file that was edited.
    if (s->refreshes_hints && file->parts.count)
        lsp_send(s, json_pack("{si ss}", "id", ++s->requests_sent, "method",
                              "workspace/inlayHint/refresh"));
}

static void search(lw_arena *arena, task *t)
{
    lsp_server *s = t->server;
    lsp_file *file = t->file;
    lw_editor_request request = make_request(arena, t);
    lw_strings folders = {0};
    for (uint32_t i = 0; i < s->folders.count; i++)
        if (lw_path_within(s->folders.items[i], file->path))
            LW_PUSH(arena, folders, s->folders.items[i]);
    if (!folders.count)
        LW_PUSH(arena, folders, lw_path_folder(arena, file->path));
    file->search = LSP_SEARCHING;
    lw_lock_release(s->lock);
    lw_strings found = lw_find_includers(arena, &request, &folders, MOST_INCLUDERS + 1);
    lw_lock_acquire(s->lock);
    if (file->search != LSP_SEARCHING)
        return;
    file->search = LSP_SEARCHED;
    file->diagnostics_changed = true;
    file->has_more_includers = found.count > MOST_INCLUDERS;
    found.count = LW_MIN(found.count, MOST_INCLUDERS);
    lsp_set_includers(s, arena, file, &found);
}

void lsp_run_checker(lsp_server *s, bool slow)
{
    lw_compiler_pool compilers = {.serves_editor = true};
    lw_lock_acquire(s->lock);
    while (!s->ending) {
        task t = next_task(s, slow);
        if (!t.file) {
            lw_lock_wait(s->lock);
            continue;
        }
        lw_arena arena = {0};
        if (t.searches)
            search(&arena, &t);
        else
            check(&arena, &t, &compilers);
        lw_arena_free(&arena);
        lsp_publish(s);
        lsp_answer_waiting(s);
        lw_lock_wake(s->lock);
    }
    lw_lock_release(s->lock);
    lw_compiler_pool_close(&compilers);
}
