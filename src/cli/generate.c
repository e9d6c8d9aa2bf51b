// `lanewise generate`: the man page and shells' completions, from the tables of commands and
// options.

#include "cli/cli.h"

#include "gpu/card.h"

#include <stdio.h>
#include <string.h>

// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares the name
#define EACH_COMMAND(c) for (const cli_command_info *c = cli_commands; (c)->name; (c)++)

static const char *roff(lw_arena *arena, const char *text)
{
    return lw_format(arena, "\\&%s",
                     lw_replace(arena, lw_replace(arena, text, "\\", "\\e"), "-", "\\-"));
}

static void print_man(lw_arena *arena)
{
    printf(".TH LANEWISE 1 \"\" \"lanewise %s\"\n.SH NAME\nlanewise \\- find what the lanes of a "
           "warp do on each line of a shader or kernel\n"
           ".SH SYNOPSIS\n.B lanewise\n.I COMMAND\n.RI [ OPTIONS ]\n.SH DESCRIPTION\n"
           "lanewise finds divergent indices and branches, scoreboard stalls and scattered memory "
           "accesses in HLSL,\n"
           "Slang, GLSL, SPIR\\-V, CUDA, OpenCL C and HIP, says what they cost and what to change, "
           "and needs no GPU.\n.SH COMMANDS\n",
           lw_version());
    EACH_COMMAND(c)
    {
        cli_option_text o;
        printf(".SS %s %s\n%s.\n", c->name, c->operands, roff(arena, c->summary));
        for (size_t at = 0; cli_option_at(c->options, &at, &o);)
            printf(".TP\n\\fB%s%s%s\\fR \\fI%s\\fR\n%s\n", roff(arena, o.letter ? o.letter : ""),
                   o.letter ? ", " : "", roff(arena, o.name), o.value ? o.value : "",
                   roff(arena, o.summary));
        if (!c->options)
            printf("See \\fBlanewise %s \\-\\-help\\fR.\n", c->name);
    }
    puts(".SH RULES\n\\fBlanewise explain\\fR prints the page of each.\n.PP\n.nf");
    for (size_t i = 0; lw_rule_name(i); i++)
        puts(roff(arena, lw_rule_name(i)));
    puts(
        ".fi\n.SH EXIT STATUS\n0 if nothing reaches \\fB\\-\\-fail\\-on\\fR or a threshold, 1 if "
        "something does, and 2 for bad usage or an input\n"
        "that could not be analysed. A program that is profiled passes on its own.\n"
        ".SH FILES\n.TP\n.I lanewise.json\nA project's defines, permutations, rules and baseline.\n"
        ".TP\n.I ~/.cache/lanewise\nWhat compilers have made.\n.TP\n.I "
        "~/.local/share/lanewise\nWhat \\fBdoctor \\-\\-install\\fR has fetched.");
}

// The words that can follow a command or an option, or NULL if a file or anything else can.
static const char *choices_for(lw_arena *arena, const cli_command_info *c, const char *option)
{
    lw_text words = {.arena = arena};
    lw_strings cards = lw_card_names(arena);
    for (size_t i = 0; !option && lw_equal(c->name, "explain") && lw_rule_name(i); i++)
        lw_text_printf(&words, "%s%s", i ? " " : "", lw_rule_name(i));
    for (uint32_t i = 0;
         (option ? lw_equal(option, "--target") : lw_equal(c->name, "cards")) && i < cards.count;
         i++)
        lw_text_printf(
            &words, "%s%s",
            i        ? " "
            : option ? "nvidia amd intel sm_75 sm_80 sm_86 sm_89 sm_90 sm_120 gfx1030 gfx1100 "
                     : "",
            cards.items[i]);
    if (!option)
        return lw_equal(c->name, "generate") ? "man bash zsh fish"
               : lw_equal(c->name, "doctor") ? "--install slang cuda"
                                             : words.data;
    if (lw_equal(option, "--format"))
        return c->options == CLI_DIFF                 ? "text json markdown"
               : c->options & (CLI_CHECK | CLI_MERGE) ? "text json html sarif github"
                                                      : "text json html";
    return lw_equal(option, "--level")     ? "hint note warning error"
           : lw_equal(option, "--fail-on") ? "hint note warning error never"
           : lw_equal(option, "--color")   ? "auto always never"
                                           : words.data;
}

static void print_bash(lw_arena *arena)
{
    puts("_lanewise() {\n    local now=${COMP_WORDS[COMP_CWORD]} words=\n    case "
         "${COMP_WORDS[1]}:${COMP_WORDS[COMP_CWORD - 1]}:$now in");
    EACH_COMMAND(c)
    {
        cli_option_text o;
        lw_text names = {.arena = arena};
        for (size_t at = 0; cli_option_at(c->options, &at, &o);) {
            lw_text_printf(&names, " %s", o.name);
            if (choices_for(arena, c, o.name))
                printf("    %s:%s:*) words='%s' ;;\n", c->name, o.name,
                       choices_for(arena, c, o.name));
        }
        if (c->options || choices_for(arena, c, NULL))
            printf("    %s:*:%s*) words='%s' ;;\n", c->name, c->options ? "-" : "",
                   c->options ? names.data + 1 : choices_for(arena, c, NULL));
    }
    fputs("    esac\n    ((COMP_CWORD == 1)) && words='", stdout);
    EACH_COMMAND(c)
    printf("%s ", c->name);
    puts("--help --version'\n    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- "
         "\"$now\")\n}\ncomplete -o default -F _lanewise lanewise");
}

// Inside single quotes, with a backslash before each of `special`.
static const char *quoted(lw_arena *arena, const char *text, const char *special)
{
    lw_text out = {.arena = arena};
    for (; *text; text++)
        lw_text_printf(&out,
                       *text == '\''            ? "'\\%c'"
                       : strchr(special, *text) ? "\\%c"
                                                : "%c",
                       *text);
    return lw_text_string(&out);
}

static void print_zsh(lw_arena *arena)
{
    puts("#compdef lanewise\nif ((CURRENT == 2)); then\n    local -a all=(");
    EACH_COMMAND(c)
    printf("        '%s:%s'\n", c->name, quoted(arena, c->summary, ""));
    puts("    )\n    _describe command all\n    return\nfi\nshift words\n((CURRENT--))\ncase "
         "$words[1] in");
    EACH_COMMAND(c)
    {
        cli_option_text o;
        printf("%s) _arguments", c->name);
        for (size_t at = 0; cli_option_at(c->options, &at, &o);) {
            const char *choices = choices_for(arena, c, o.name);
            printf(" \\\n    '*%s[%s]%s'", o.name, quoted(arena, o.summary, "[]:"),
                   choices   ? lw_format(arena, ":value:(%s)", choices)
                   : o.value ? ":value:_files"
                             : "");
        }
        printf(choices_for(arena, c, NULL) ? " '*:word:(%s)' ;;\n" : " '*:file:_files' ;;\n",
               choices_for(arena, c, NULL));
    }
    puts("esac");
}

static void print_fish(lw_arena *arena)
{
    EACH_COMMAND(c)
    {
        cli_option_text o;
        const char *start =
            lw_format(arena, "complete -c lanewise -n '__fish_seen_subcommand_from %s'", c->name);
        printf("complete -c lanewise -n __fish_use_subcommand -f -a %s -d '%s'\n", c->name,
               quoted(arena, c->summary, ""));
        if (choices_for(arena, c, NULL))
            printf("%s -f -a '%s'\n", start, choices_for(arena, c, NULL));
        for (size_t at = 0; cli_option_at(c->options, &at, &o);) {
            const char *choices = choices_for(arena, c, o.name);
            printf("%s -l %s%s -d '%s'\n", start, o.name + 2,
                   choices   ? lw_format(arena, " -x -a '%s'", choices)
                   : o.value ? " -r"
                             : "",
                   quoted(arena, o.summary, ""));
        }
    }
}

int cli_generate(lw_arena *arena, char **words)
{
    static const char *const names[] = {"man", "bash", "zsh", "fish"};
    static void (*const printers[])(lw_arena *) = {print_man, print_bash, print_zsh, print_fish};
    if (words[0] && lw_is_one_of(words[0], "-h --help"))
        return puts("Print the man page, or a shell's completions. `cmake --install` installs them "
                    "all.\n\nUsage: lanewise generate man|bash|zsh|fish") < 0;
    for (size_t i = 0; words[0] && !words[1] && i < LW_COUNT(names); i++) {
        if (lw_equal(words[0], names[i])) {
            printers[i](arena);
            return EXIT_CLEAN;
        }
    }
    return cli_complain("generate takes one of man, bash, zsh and fish");
}
