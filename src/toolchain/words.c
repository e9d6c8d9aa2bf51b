// The POSIX rules are those of the Shell Command Language, section 2.2. The Windows rules are those
// of Microsoft's C runtime for quotes and backslashes, and those of cmd.exe for operators.

#include "toolchain/words.h"

#include <string.h>

#define SPACES " \t\r\n"
#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789"

static bool is_among(char c, const char *set)
{
    return c && strchr(set, c);
}

static size_t continuation_size(const lw_word_reader *r)
{
    if (*r->at != (r->platform == LW_POSIX ? '\\' : '^'))
        return 0;
    return lw_starts_with(r->at + 1, "\r\n") ? 3 : r->at[1] == '\n' ? 2 : 0;
}

static bool starts_expansion(const lw_word_reader *r)
{
    const char *at = r->at;
    if (r->platform == LW_POSIX)
        return *at == '`' || (*at == '$' && is_among(at[1], NAME_LETTERS "{(@*"));
    size_t name = *at == '%' ? strspn(at + 1, NAME_LETTERS) : 0;
    // $(Name) and %(Name) are MSBuild's.
    return (name && at[name + 1] == '%') || (is_among(*at, "$%") && at[1] == '(');
}

// Each of these two takes one character, or one sequence with a backslash. They return the quote
// that is open.
static char take_posix(lw_word_reader *r, lw_text *out, char quote)
{
    char c = *r->at++;
    if (quote ? c == quote : is_among(c, "\"'"))
        return (char)(quote ? 0 : c);
    if (c == '\\' && *r->at && (!quote || (quote == '"' && is_among(*r->at, "$`\"\\"))))
        c = *r->at++;
    lw_text_char(out, c);
    return quote;
}

static char take_windows(lw_word_reader *r, lw_text *out, char quote)
{
    size_t slashes = strspn(r->at, "\\");
    if (slashes) {
        r->at += slashes;
        bool before_quote = *r->at == '"';
        lw_text_repeat(out, '\\', before_quote ? slashes / 2 : slashes);
        if (before_quote && slashes % 2)
            lw_text_char(out, *r->at++);
        return quote;
    }
    char c = *r->at++;
    if (c == '"' && !(quote && *r->at == '"'))
        return quote ? 0 : '"';
    if (c == '"' || (c == '^' && r->operators && !quote && is_among(*r->at, "&|<>^()")))
        c = *r->at++;
    lw_text_char(out, c);
    return quote;
}

static const char *separators(const lw_word_reader *r)
{
    return r->platform == LW_POSIX ? "&|;\n" : "&|\n";
}

// Parentheses inside a word, as in -DF(x)=x, are part of it.
static lw_word read_plain(lw_word_reader *r)
{
    lw_text text = {.arena = r->arena};
    lw_word word = {.kind = LW_WORD_PLAIN};
    uint32_t open = 0;
    char quote = 0;
    while (*r->at) {
        char c = *r->at;
        if (!quote && (is_among(c, SPACES) ||
                       (r->operators && (is_among(c, separators(r)) || is_among(c, "<>") ||
                                         (c == ')' && r->depth && !open)))))
            break;
        if (quote != '\'' && continuation_size(r)) {
            r->at += continuation_size(r);
            continue;
        }
        open += !quote && c == '(';
        open -= !quote && c == ')' && open;
        word.expands |= r->operators && quote != '\'' && starts_expansion(r);
        quote = (r->platform == LW_POSIX ? take_posix : take_windows)(r, &text, quote);
    }
    r->unclosed |= quote != 0;
    word.text = lw_text_string(&text);
    return word;
}

static void skip_blanks(lw_word_reader *r)
{
    for (const char *before = NULL; before != r->at;) {
        before = r->at;
        r->at += strspn(r->at, r->operators ? " \t\r" : SPACES);
        r->at += continuation_size(r);
        if (*r->at == '#' && (r->platform == LW_POSIX || !r->operators))
            r->at += strcspn(r->at, "\n");
    }
}

lw_word lw_next_word(lw_word_reader *r)
{
    skip_blanks(r);
    if (!*r->at)
        return (lw_word){LW_WORD_END, "", false};
    if (!r->operators)
        return read_plain(r);
    const char *arrow = r->at + is_among(*r->at, "0123456789&");
    if (is_among(*arrow, "<>")) {
        r->at = arrow + strspn(arrow, "<>");
        r->at += *r->at == '&';
        return (lw_word){LW_WORD_REDIRECTION, "", false};
    }
    if (is_among(*r->at, separators(r))) {
        r->at++;
        return (lw_word){LW_WORD_SEPARATOR, "", false};
    }
    if (*r->at == '(' || (*r->at == ')' && r->depth)) {
        bool opens = *r->at++ == '(';
        r->depth = opens ? r->depth + 1 : r->depth - 1;
        return (lw_word){opens ? LW_WORD_OPEN : LW_WORD_CLOSE, "", false};
    }
    return read_plain(r);
}

bool lw_split_words(lw_arena *arena, const char *text, lw_platform platform, lw_strings *words)
{
    lw_word_reader r = {.arena = arena, .at = text, .platform = platform};
    for (lw_word word = lw_next_word(&r); word.kind; word = lw_next_word(&r))
        LW_PUSH(arena, *words, word.text);
    return !r.unclosed;
}

lw_strings lw_split_command(lw_arena *arena, const char *text)
{
    lw_strings words = {0};
    lw_split_words(arena, text, LW_POSIX, &words);
    return words;
}

// No POSIX tool puts a backslash before a letter, since the shell would only remove it.
static bool has_windows_path(const char *text)
{
    char quote = 0;
    for (const char *at = text; *at; at++) {
        if (quote != '\'' && *at == '\\' && at[1]) {
            bool after_drive = at - text >= 2 && at[-1] == ':' && is_among(at[-2], NAME_LETTERS);
            if ((!quote || after_drive) && is_among(at[1], NAME_LETTERS "."))
                return true;
            at++;
        } else if (quote ? *at == quote : is_among(*at, "\"'")) {
            quote = (char)(quote ? 0 : *at);
        }
    }
    return false;
}

lw_platform lw_guess_platform(lw_arena *arena, const char *text)
{
    lw_word_reader r = {.arena = arena, .at = text, .platform = LW_WINDOWS};
    const char *first = lw_next_word(&r).text, *name = lw_program_name(arena, first);
    bool program = lw_ends_with_any_case(first, ".exe") || lw_ends_with_any_case(first, ".bat") ||
                   lw_is_one_of(name, "cmd fxc setlocal");
    return program || has_windows_path(text) ? LW_WINDOWS : LW_POSIX;
}
