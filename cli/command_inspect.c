#include "cli/commands.h"
#include "report/document.h"
#include "report/inspection_json.h"
#include "report/layout/terminal.h"
#include "report/views/inspection.h"

enum { USUAL_ROWS = 9 };

static const char help[] =
    "Usage: ctxtrace inspect BINARY... [OPTION]...\n"
    "Predict what eager loading would do, and list the device code. A BINARY is an\n"
    "executable, library, object, archive or wheel. Nothing is run; no GPU is used.\n"
    "\n"
    "Options:\n" BINARY_HELP "  --all             list every row\n"
    "  --json            print everything as JSON\n" LAST_HELP "\n"
    "Examples:\n"
    "  ctxtrace inspect ./app\n"
    "  ctxtrace inspect --arch sm_90 --no-needed dist/*.whl\n";

int command_inspect(int argc, char **argv)
{
    static const struct option options[] = {{"all", no_argument, NULL, 'a'},
                                            {"json", no_argument, NULL, 'j'},
                                            BINARY_OPTIONS,
                                            LAST_OPTIONS};
    struct reading reading = DEFAULT_READING;
    bool all = false, json = false;
    for (int option; (option = next_option(argc, argv, "", options, help, EXIT_TROUBLE)) != -1;) {
        all |= option == 'a';
        json |= option == 'j';
        take_reading_option(&reading, option);
    }
    if (optind == argc)
        quit(EXIT_TROUBLE, "inspect needs a file, as in: ctxtrace inspect ./app");
    struct walk walk = open_binaries(&reading, argv + optind, argc - optind);
    if (json) {
        write_json(inspection_json(walk.predicted), stdout);
        putchar('\n');
    } else {
        json_t *document = new_document();
        add_inspection(document, walk.predicted, all ? SIZE_MAX : USUAL_ROWS);
        print_document(document);
    }
    close_run(&walk);
    return 0;
}
