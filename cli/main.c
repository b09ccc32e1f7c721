#include "cli/commands.h"
#include "cli/install.h"
#include "report/layout/terminal.h"

static const struct {
    const char *name, *summary;
    int (*run)(int argc, char **argv);
} commands[] = {
#define X(name, summary) {#name, summary, command_##name},
    COMMANDS(X)
#undef X
};

static void print_help(FILE *out)
{
    fputs("Usage: ctxtrace COMMAND [OPTION]...\n"
          "Explain what happens when a process starts CUDA.\n"
          "\n"
          "Commands:\n",
          out);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        fprintf(out, "  %-8s  %s\n", commands[i].name, commands[i].summary);
    fputs("\n"
          "Options:\n"
          "  --print-lib  print the library's path, for LD_PRELOAD\n"
          "  --version    print the version\n"
          "  --help       print this; each command has its own\n"
          "\n"
          "Examples:\n"
          "  ctxtrace run -- ./app\n"
          "  LD_PRELOAD=$(ctxtrace --print-lib) ./app\n"
          "  ctxtrace inspect ./app\n"
          "  ctxtrace diff before after\n"
          "  ctxtrace check --no-init -- python -c 'import mylib'\n",
          out);
}

static int dispatch(int argc, char **argv)
{
    text_list names = {0};
    if (argc < 2) {
        print_help(stderr);
        return EXIT_TROUBLE;
    }
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (same_text(argv[1], commands[i].name))
            return commands[i].run(argc - 1, argv + 1);
        APPEND(names, commands[i].name);
    }
    if (same_text(argv[1], APPEND(names, "--print-lib")))
        puts(shim_path(EXIT_TROUBLE));
    else if (same_text(argv[1], APPEND(names, "--version")))
        puts("ctxtrace " CTXTRACE_VERSION);
    else if (same_text(argv[1], APPEND(names, "--help")) || same_text(argv[1], "-h") ||
             same_text(argv[1], "help"))
        print_help(stdout);
    else
        quit(EXIT_TROUBLE, "there is no command '%s'%s", argv[1],
             *suggestion(argv[1], &names) ? suggestion(argv[1], &names) : "; see ctxtrace --help");
    return 0;
}

int main(int argc, char **argv)
{
    print_to(stdout);
    int status = dispatch(argc, argv);
    finish_output();
    return status;
}
