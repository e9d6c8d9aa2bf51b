// Follows what a build step does before it reaches a compiler: changes of folder, environment
// variables, launchers, and shells inside shells. Every command of a line counts, whatever joins
// them.

#include "toolchain/shell.h"

#include "base/path.h"
#include "toolchain/words.h"

#include <string.h>

enum {
    DEEPEST_SHELL = 8,
    LONGEST_FOLDER = 4096,
};

// These run the rest of their line unchanged.
static const char LAUNCHERS[] = "ccache sccache distcc icecc buildcache wine wine64 time nice exec "
                                "command call if then else elif do { !";

typedef struct lw_assignment {
    const char *text; // NAME=VALUE
    const struct lw_assignment *earlier;
} lw_assignment;

typedef LW_VEC(lw_word) word_list;

typedef struct shell {
    lw_arena *arena;
    lw_command state;         // the folder, variables and platform of the next command
    LW_VEC(lw_command) outer; // the states to go back to at `)`
    lw_strings pushed;        // the folders to go back to at `popd`
    uint32_t depth;           // of shells
    lw_commands *commands;
    lw_problem *problem;
} shell;

static bool read_line(shell *s, const char *line);

const char *lw_program_name(lw_arena *arena, const char *word)
{
    char *name = lw_strdup(arena, lw_path_name(lw_replace(arena, word, "\\", "/")));
    for (char *at = name; *at; at++)
        *at = (char)(*at >= 'A' && *at <= 'Z' ? *at | 0x20 : *at);
    const char *suffix = lw_path_suffix(name);
    if (*suffix && lw_is_one_of(suffix, ".exe .bat .cmd .sh .pl .bin"))
        name[suffix - name] = '\0';
    return name;
}

const char *lw_command_variable(const lw_command *command, const char *name)
{
    for (const lw_assignment *a = command->variables; a; a = a->earlier)
        if (lw_starts_with(a->text, name) && a->text[strlen(name)] == '=')
            return a->text + strlen(name) + 1;
    return NULL;
}

static bool is_assignment(const char *word)
{
    size_t name = strspn(word, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789");
    return name && word[name] == '=';
}

static void assign(shell *s, lw_command *command, const char *text)
{
    command->variables =
        lw_copy(s->arena, &(lw_assignment){text, command->variables}, 1, sizeof(lw_assignment));
}

static void change_folder(shell *s, lw_command *command, const char *path)
{
    if (strlen(command->folder) > LONGEST_FOLDER)
        lw_problem_set(s->problem, LW_BAD_INPUT, "the path of the command's folder is too long");
    else if (!lw_equal(path, "."))
        command->folder =
            lw_path_join(s->arena, command->folder, lw_replace(s->arena, path, "\\", "/"));
}

static const char *text_at(const word_list *words, uint32_t i)
{
    return i < words->count ? words->items[i].text : "";
}

// Reads the options of `env` and `cmake -E env`, and returns the position after them.
static uint32_t read_env_options(shell *s, lw_command *command, const word_list *words, uint32_t i)
{
    for (; *text_at(words, i) == '-'; i++) {
        const char *option = text_at(words, i), *value = text_at(words, i + 1),
                   *operation = strchr(value, '='),
                   *colon = operation ? strchr(operation, ':') : NULL;
        if (lw_is_one_of(option, "-C --chdir"))
            change_folder(s, command, value);
        else if (lw_starts_with(option, "--chdir="))
            change_folder(s, command, strchr(option, '=') + 1);
        else if (lw_equal(option, "--modify") && colon)
            assign(s, command,
                   lw_format(s->arena, "%.*s%s", (int)(operation + 1 - value), value, colon + 1));
        i += lw_is_one_of(option, "-C --chdir -u --unset --modify");
    }
    return i;
}

// Returns the position of the program that does the work.
static uint32_t skip_launchers(shell *s, lw_command *command, const word_list *words)
{
    uint32_t i = 0;
    for (bool in_env = false; i < words->count;) {
        const char *word = text_at(words, i), *name = lw_program_name(s->arena, word),
                   *tool = lw_equal(name, "cmake") && lw_equal(text_at(words, i + 1), "-E")
                               ? text_at(words, i + 2)
                               : "";
        if (is_assignment(word)) {
            assign(s, command, word);
            i++;
        } else if (in_env && *word == '-') {
            i = read_env_options(s, command, words, i);
        } else if (lw_equal(name, "env") || lw_is_one_of(tool, "env time")) {
            in_env = true;
            i += *tool ? 3 : 1;
        } else if (lw_equal(tool, "chdir")) {
            change_folder(s, command, text_at(words, i + 3));
            i += 4;
        } else if (lw_is_one_of(name, LAUNCHERS)) {
            i++;
        } else {
            break;
        }
    }
    return i;
}

// Returns whether it is one of the shell's own commands that change its state.
static bool run_builtin(shell *s, const char *name, const word_list *words, uint32_t first)
{
    if (lw_is_one_of(name, "cd chdir pushd")) {
        LW_PUSH(s->arena, s->pushed, s->state.folder);
        s->pushed.count -= !lw_equal(name, "pushd");
        change_folder(s, &s->state, first + 1 < words->count ? LW_LAST(*words).text : ".");
    } else if (lw_equal(name, "popd")) {
        s->state.folder = s->pushed.count ? LW_POP(s->pushed) : s->state.folder;
    } else if (lw_is_one_of(name, "export set")) {
        for (uint32_t i = first + 1; i < words->count; i++)
            if (is_assignment(text_at(words, i)))
                assign(s, &s->state, text_at(words, i));
    } else {
        return false;
    }
    return true;
}

static bool is_cmd_switch(const char *word)
{
    return lw_equal_any_case(word, "/C") || lw_equal_any_case(word, "/K");
}

// The position of the script in `sh -ec SCRIPT` or `cmd /S /C SCRIPT`, or 0.
static uint32_t find_script(const char *name, const word_list *words, uint32_t first)
{
    bool cmd = lw_equal(name, "cmd");
    if (!cmd && !lw_is_one_of(name, "sh bash dash zsh ksh ash"))
        return 0;
    for (uint32_t i = first + 1; i + 1 < words->count; i++) {
        const char *word = text_at(words, i);
        if (cmd ? is_cmd_switch(word) : *word == '-' && word[1] != '-' && strchr(word, 'c'))
            return i + 1;
    }
    return 0;
}

static bool enter_shell(const shell *s, lw_command state, lw_platform platform, shell *inner)
{
    state.platform = platform;
    *inner = (shell){.arena = s->arena,
                     .state = state,
                     .depth = s->depth + 1,
                     .commands = s->commands,
                     .problem = s->problem};
    return s->depth < DEEPEST_SHELL ||
           LW_FAIL(s->problem, LW_BAD_INPUT, "the command has shells nested more than %d deep",
                   DEEPEST_SHELL);
}

static void end_command(shell *s, const word_list *words)
{
    lw_command command = s->state;
    uint32_t first = skip_launchers(s, &command, words);
    if (first >= words->count) {
        s->state.variables = command.variables;
        return;
    }
    const char *name = lw_program_name(s->arena, text_at(words, first));
    if (run_builtin(s, name, words, first))
        return;
    uint32_t script = find_script(name, words, first);
    bool cmd = lw_equal(name, "cmd");
    shell inner;
    if (script && (!cmd || script + 1 == words->count)) {
        if (enter_shell(s, command, cmd ? LW_WINDOWS : LW_POSIX, &inner))
            read_line(&inner, text_at(words, script));
        return;
    }
    if (script) {
        if (enter_shell(s, command, LW_WINDOWS, &inner))
            end_command(&inner, &(word_list){words->items + script, words->count - script, 0});
        s->state.folder = inner.state.folder;
        return;
    }
    for (uint32_t i = first; i < words->count; i++) {
        LW_PUSH(s->arena, command.words, words->items[i].text);
        if (i > first && words->items[i].expands && !command.unexpanded)
            command.unexpanded = words->items[i].text;
    }
    LW_PUSH(s->arena, *s->commands, command);
}

// cmd.exe takes the rest of its line as it is, less one pair of quotes around all of it.
static bool read_rest_for_cmd(shell *s, const char *rest)
{
    rest += strspn(rest, " \t");
    size_t size = strlen(rest);
    while (size && strchr(" \t\r\n", rest[size - 1]))
        size--;
    const char *second = *rest == '"' ? strchr(rest + 1, '"') : NULL;
    // The first pair may be around a program's path instead.
    bool wrapped =
        second && rest[size - 1] == '"' &&
        (second == rest + size - 1 ||
         !lw_ends_with_any_case(lw_strndup(s->arena, rest, (size_t)(second - rest)), ".exe"));
    shell inner;
    return enter_shell(s, s->state, LW_WINDOWS, &inner) &&
           read_line(&inner, wrapped ? lw_strndup(s->arena, rest + 1, size - 2) : rest);
}

static bool read_line(shell *s, const char *line)
{
    lw_word_reader r = {
        .arena = s->arena, .at = line, .platform = s->state.platform, .operators = true};
    word_list words = {0};
    for (lw_word word = {.kind = LW_WORD_PLAIN}; word.kind && s->problem->status == LW_OK;) {
        word = lw_next_word(&r);
        if (r.unclosed)
            return LW_FAIL(s->problem, LW_BAD_INPUT,
                           "a quote in the command is never closed, by the rules of %s",
                           r.platform == LW_POSIX ? "a POSIX shell" : "Windows");
        if (word.kind == LW_WORD_REDIRECTION) {
            lw_next_word(&r);
        } else if (word.kind != LW_WORD_PLAIN || lw_equal(word.text, ";")) {
            end_command(s, &words);
            words.count = 0;
        } else if (r.platform == LW_WINDOWS && words.count && is_cmd_switch(word.text) &&
                   lw_equal(lw_program_name(s->arena, words.items[0].text), "cmd")) {
            return read_rest_for_cmd(s, r.at);
        } else {
            LW_PUSH(s->arena, words, word);
        }
        // In cmd.exe, a `cd` in parentheses lasts beyond them.
        if (word.kind == LW_WORD_OPEN && r.platform == LW_POSIX)
            LW_PUSH(s->arena, s->outer, s->state);
        else if (word.kind == LW_WORD_CLOSE && s->outer.count)
            s->state = LW_POP(s->outer);
    }
    return s->problem->status == LW_OK;
}

bool lw_commands_in_line(lw_arena *arena, const char *line, lw_command start, lw_commands *commands,
                         lw_problem *problem)
{
    return read_line(
        &(shell){.arena = arena, .state = start, .commands = commands, .problem = problem}, line);
}

bool lw_commands_in_words(lw_arena *arena, lw_command start, lw_commands *commands,
                          lw_problem *problem)
{
    shell s = {.arena = arena, .state = start, .commands = commands, .problem = problem};
    word_list words = {0};
    s.state.words = (lw_strings){0};
    for (uint32_t i = 0; i < start.words.count; i++) {
        const char *word = start.words.items[i];
        if (lw_is_one_of(word, "&& || ; | &")) {
            end_command(&s, &words);
            words.count = 0;
        } else if (lw_is_one_of(word, "> >> 2> 2>> <")) {
            i++;
        } else if (!lw_equal(word, "2>&1")) {
            LW_PUSH(arena, words, (lw_word){LW_WORD_PLAIN, word, false});
        }
    }
    end_command(&s, &words);
    return problem->status == LW_OK;
}
