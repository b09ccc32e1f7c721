#include "cli/commands.h"
#include "report/json_report.h"
#include "report/layout/terminal.h"
#include "report/page_report.h"
#include "report/text_report.h"

static const char help[] =
    "Usage: ctxtrace report [DIR]... [OPTION]...\n"
    "Explain the run in DIR (default: ctxtrace-out), or the newest of several.\n"
    "\n"
    "Options:\n"
    "  --time            show where the time to ready went, as a tree\n"
    "  --launches        list the kernels, and each internal launch\n"
    "  --libraries       list the host libraries in load order\n"
    "  --modules         list the device modules\n"
    "  --headers         list what each header brings to start-up\n"
    "  --memory          list who holds GPU and pinned memory\n"
    "  --ledger          itemise start-up's time and GPU memory\n"
    "  --json            print everything as JSON\n"
    "  --html FILE       write a page with a timeline\n"
    "  --rank N          show only this rank\n"
    "  --pid N           show only this process\n" READING_HELP "\n"
    "Examples:\n"
    "  ctxtrace report\n"
    "  ctxtrace report out --rank 3 --libraries\n";

int command_report(int argc, char **argv)
{
    enum { JSON = 500, HTML, RANK, PID };
    static const struct option options[] = {{"launches", no_argument, NULL, VIEW_LAUNCHES},
                                            {"time", no_argument, NULL, VIEW_TIME},
                                            {"libraries", no_argument, NULL, VIEW_LIBRARIES},
                                            {"modules", no_argument, NULL, VIEW_MODULES},
                                            {"headers", no_argument, NULL, VIEW_HEADERS},
                                            {"memory", no_argument, NULL, VIEW_MEMORY},
                                            {"ledger", no_argument, NULL, VIEW_LEDGER},
                                            {"json", no_argument, NULL, JSON},
                                            {"html", required_argument, NULL, HTML},
                                            {"rank", required_argument, NULL, RANK},
                                            {"pid", required_argument, NULL, PID},
                                            READING_OPTIONS};
    struct reading reading = DEFAULT_READING;
    int64_t rank = UNKNOWN, pid = UNKNOWN;
    unsigned views = 0;
    bool json = false;
    const char *html = NULL;
    for (int option; (option = next_option(argc, argv, "", options, help, EXIT_TROUBLE)) != -1;) {
        if (option <= ALL_VIEWS)
            views |= option;
        else if (option == JSON)
            json = true;
        else if (option == HTML)
            html = optarg;
        else if (option == RANK)
            rank = count_argument("--rank", optarg);
        else if (option == PID)
            pid = count_argument("--pid", optarg);
        else
            take_reading_option(&reading, option);
    }

    struct walk walk = open_run(&reading, argv + optind, argc - optind);
    load_samples(&walk);
    walk.rank = rank;
    walk.pid = pid;
    walk.loading.reads_all_code = views & VIEW_MODULES;
    size_t shown = 0;
    if (html) {
        FILE *page = create_output(html);
        shown = write_report_page(&walk, page);
        close_output(page, html);
    }
    if (json || views || !html)
        shown =
            json ? write_json_report(&walk, stdout) : print_report(&walk, views ?: VIEW_SUMMARY);
    bool found = shown || has_omission(&walk, UNTRACED);
    close_run(&walk);
    if (!found)
        quit(EXIT_TROUBLE, "%s has no readable trace%s", walk.run.folder,
             rank != UNKNOWN  ? format(" of rank %ld", rank)
             : pid != UNKNOWN ? format(" of pid %ld", pid)
                              : "");
    return 0;
}
