// Starts a user's program, and serves the socket that its preloaded libraries connect to.
//
// The socket has an abstract name, so that it leaves no file, and only this user's processes are
// answered. Passing a name rather than a descriptor lets the program be a script that starts
// others.

#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier)

#include "os/supervisor.h"

#include "os/channel.h"
#include "os/system.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>

enum {
    POLL_MILLISECONDS = 10 // milliseconds
};

struct lw_supervisor {
    lw_arena *arena;
    pid_t child; // 0 once it has ended
    int status;
    const char *socket;
    bool awaits_hang_up;         // there is no child, and no connection has ended yet
    int folder;                  // open, or -1
    LW_VEC(struct pollfd) polls; // the listener, and then the connections
    uint32_t turn;
};

// Returns the name that the system gave it, or NULL.
static const char *listen_anywhere(lw_supervisor *supervisor)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    socklen_t size = sizeof address;
    int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    LW_PUSH(supervisor->arena, supervisor->polls, (struct pollfd){listener, POLLIN, 0});
    return listener < 0 || bind(listener, (struct sockaddr *)&address, sizeof address.sun_family) ||
                   listen(listener, SOMAXCONN) ||
                   getsockname(listener, (struct sockaddr *)&address, &size)
               ? NULL
               : lw_strdup(supervisor->arena, address.sun_path + 1);
}

static char **make_environment(lw_supervisor *supervisor, const lw_spawn_options *spawn_options,
                               const char *name)
{
    lw_arena *arena = supervisor->arena;
    const char *folder = spawn_options->folder;
    // The loader's lists have no way to quote.
    if (strpbrk(folder, " :;$")) {
        supervisor->folder = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        folder = lw_format(arena, "/proc/%d/fd/%d", (int)getpid(), supervisor->folder);
    }
    const char *additions[][2] = {
        {"LD_PRELOAD", lw_format(arena, "%s/%s:%s/%s", folder, spawn_options->preloads[0], folder,
                                 spawn_options->preloads[1])},
        {"PYTHONPATH", lw_format(arena, "%s/%s", folder, spawn_options->python_path)},
        {"ASAN_OPTIONS", "verify_asan_link_order=0"},
        {spawn_options->variable, name}};
    lw_strings all = {0};
    for (size_t i = 0; i < LW_COUNT(additions); i++) {
        const char *old = additions[i][1] == name ? NULL : lw_environment(arena, additions[i][0]);
        LW_PUSH(arena, all,
                lw_format(arena, "%s=%s%s%s", additions[i][0], additions[i][1],
                          old && *old ? ":" : "", old ? old : ""));
    }
    for (char **at = environ; *at; at++) {
        bool replaced = false;
        for (size_t i = 0; i < LW_COUNT(additions); i++)
            replaced |= !strncmp(*at, all.items[i], strlen(additions[i][0]) + 1);
        if (!replaced)
            LW_PUSH(arena, all, *at);
    }
    LW_PUSH(arena, all, NULL);
    return (char **)all.items;
}

static int spawn(lw_supervisor *supervisor, const lw_spawn_options *spawn_options, const char *name)
{
    char **words = LW_NEW(supervisor->arena, char *, spawn_options->words.count + 1);
    memcpy(words, spawn_options->words.items, spawn_options->words.count * sizeof *words);
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t usual;
    sigemptyset(&usual);
    sigaddset(&usual, SIGPIPE);
    sigaddset(&usual, SIGXFSZ);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &usual);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);
    posix_spawn_file_actions_init(&actions);
    if (spawn_options->output_to_stderr)
        posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
    int error = posix_spawnp(&supervisor->child, *words, &actions, &attributes, words,
                             make_environment(supervisor, spawn_options, name));
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return error;
}

lw_supervisor *lw_supervisor_start(lw_arena *arena, const lw_spawn_options *spawn_options,
                                   lw_problem *problem)
{
    lw_supervisor *supervisor = LW_NEW(arena, lw_supervisor, 1);
    *supervisor = (lw_supervisor){.arena = arena, .folder = -1};
    const char *name = listen_anywhere(supervisor);
    int error = name ? 0 : errno;
    supervisor->socket = name;
    supervisor->awaits_hang_up = !spawn_options->words.count;
    if (name && spawn_options->words.count)
        error = spawn(supervisor, spawn_options, name);
    if (!error)
        return supervisor;
    lw_problem_set(problem, LW_BAD_INPUT,
                   name ? "cannot start the program: %s"
                        : "cannot make a socket for the program: %s",
                   strerror(error));
    lw_supervisor_close(supervisor);
    return NULL;
}

const char *lw_supervisor_socket(const lw_supervisor *supervisor)
{
    return supervisor->socket;
}

static void accept_connection(lw_supervisor *supervisor)
{
    struct ucred peer;
    int connection = accept4(supervisor->polls.items[0].fd, NULL, NULL, SOCK_CLOEXEC);
    if (connection < 0)
        return;
    if (!getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) &&
        peer.uid == geteuid())
        LW_PUSH(supervisor->arena, supervisor->polls, (struct pollfd){connection, POLLIN, 0});
    else
        close(connection);
}

int lw_supervisor_wait(lw_supervisor *supervisor)
{
    if (poll(supervisor->polls.items, supervisor->polls.count, POLL_MILLISECONDS) <= 0)
        return -1;
    if (supervisor->polls.items[0].revents)
        accept_connection(supervisor);
    for (uint32_t i = 0; i < supervisor->polls.count; i++) {
        supervisor->turn = (supervisor->turn + 1) % supervisor->polls.count;
        if (supervisor->turn && supervisor->polls.items[supervisor->turn].revents)
            return supervisor->polls.items[supervisor->turn].fd;
    }
    return -1;
}

bool lw_supervisor_ended(lw_supervisor *supervisor, bool kill_it, lw_outcome *outcome)
{
    if (supervisor->awaits_hang_up && !kill_it)
        return false;
    if (supervisor->child && kill_it)
        kill(supervisor->child, SIGKILL);
    while (supervisor->child) {
        pid_t found = waitpid(supervisor->child, &supervisor->status, kill_it ? 0 : WNOHANG);
        if (!found)
            return false;
        supervisor->child = found < 0 && errno == EINTR ? supervisor->child : 0;
    }
    *outcome = WIFSIGNALED(supervisor->status)
                   ? (lw_outcome){.ending = LW_KILLED, .code = WTERMSIG(supervisor->status)}
                   : (lw_outcome){.ending = LW_EXITED, .code = WEXITSTATUS(supervisor->status)};
    return true;
}

void lw_supervisor_hang_up(lw_supervisor *supervisor, int connection)
{
    for (uint32_t i = 1; i < supervisor->polls.count; i++)
        if (supervisor->polls.items[i].fd == connection)
            supervisor->polls.items[i] = LW_POP(supervisor->polls);
    close(connection);
    supervisor->awaits_hang_up = false;
}

void lw_supervisor_close(lw_supervisor *supervisor)
{
    for (uint32_t i = 0; i < supervisor->polls.count; i++)
        close(supervisor->polls.items[i].fd);
    if (supervisor->folder >= 0)
        close(supervisor->folder);
}

bool lw_shared_pages_open(lw_shared_pages *pages, uint64_t size)
{
    int descriptor = memfd_create("lanewise", MFD_CLOEXEC);
    void *bytes =
        descriptor < 0 || ftruncate(descriptor, (off_t)size)
            ? MAP_FAILED
            : mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE, descriptor, 0);
    if (bytes == MAP_FAILED) {
        close(descriptor);
        return false;
    }
    madvise(bytes, size, MADV_DONTDUMP);
    *pages = (lw_shared_pages){bytes, size, descriptor};
    return true;
}

void lw_shared_pages_clear(lw_shared_pages *pages, uint64_t offset, uint64_t size)
{
    if (fallocate(pages->descriptor, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)offset,
                  (off_t)size))
        memset(pages->bytes + offset, 0, size);
}

bool lw_shared_pages_are_untouched(const lw_shared_pages *pages, uint64_t offset, uint64_t size)
{
    off_t data = lseek(pages->descriptor, (off_t)offset, SEEK_DATA);
    return data < 0 ? errno == ENXIO : (uint64_t)data >= offset + size;
}

void lw_shared_pages_close(lw_shared_pages *pages)
{
    if (!pages->bytes)
        return;
    munmap(pages->bytes, pages->size);
    close(pages->descriptor);
}
