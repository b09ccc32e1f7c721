#include "report/findings_json.h"

#include "report/words/findings.h"
#include "report/words/stacks.h"
#include "report/words/units.h"

enum { MOST_OF_A_KIND = 20 };

json_t *frame_json(const struct frame *frame)
{
    if (!frame)
        return json_null();
    return JSON_OBJECT({"function", json_text(frame->function)}, {"file", json_text(frame->file)},
                       {"line", json_count(frame->line)},
                       {"object", json_text(frame->library ? frame->library->path : NULL)},
                       {"python", json_boolean(frame->python)},
                       {"text", json_text(frame_text(frame))});
}

json_t *stack_json(const struct stack *stack)
{
    frame_list frames = shown_frames(stack);
    return JSON_ARRAY(frame, frames, frame_json(frame));
}

json_t *finding_json(const struct process *process, const struct finding *finding, int64_t pid,
                     int64_t rank)
{
    struct finding_type type = finding_type(finding->kind);
    struct finding_words words = word_finding(process, finding);
    return JSON_OBJECT(
        {"id", json_text(type.id)}, {"severity", json_text(severity_text(type.severity))},
        {"pid", json_count(pid)}, {"rank", json_count(rank)}, {"message", json_text(words.message)},
        {"fix", json_text(words.fix)}, {"stack", stack_json(finding->stack)});
}

json_t *findings_json(const struct process *process, const finding_list *findings)
{
    json_t *list = json_array(), *last[FINDING_KIND_COUNT] = {0};
    int64_t counts[FINDING_KIND_COUNT] = {0};
    struct map said = {0};
    each(finding, *findings) {
        void **known = map_text(&said, word_finding(process, finding).message);
        if (!*known && ++counts[finding->kind] <= MOST_OF_A_KIND) {
            last[finding->kind] = finding_json(process, finding, process->pid, process->rank);
            json_array_append_new(list, last[finding->kind]);
        }
        *known = finding;
    }
    for (enum finding_kind kind = 0; kind < FINDING_KIND_COUNT; kind++)
        if (counts[kind] > MOST_OF_A_KIND)
            json_object_set_new(
                last[kind], "message",
                json_text(format(
                    "%s %s not listed.", text_of(last[kind], "message"),
                    plural(counts[kind] - MOST_OF_A_KIND, "more like it is", "more like it are"))));
    return list;
}

json_t *certainty_json(struct figure figure)
{
    static const char *const words[] = {
        [EXACT] = "exact", [AT_LEAST] = "at least", [NOT_KNOWN] = "unknown"};
    return json_text(words[figure.certainty]);
}
