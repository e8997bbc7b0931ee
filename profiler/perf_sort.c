#include "perf_sort.h"

#include <string.h>
#include <strings.h>

#include "input_options.h"
#include "message.h"

enum key_kind {
    KEY_OF_CODE,
    KEY_OF_TASK,
    KEY_OF_CPU,
    KEY_OF_TIME,
    KEY_OF_COST /* only a column */
};

/* The first that is given chooses the view, whose rows also tell the later ones of its kind. */
static const struct sort_key {
    const char *name;
    const char *view;
    enum key_kind kind;
} known_keys[] = {
    {"srcline", "line", KEY_OF_CODE},    {"symbol", "function", KEY_OF_CODE},
    {"sym", "function", KEY_OF_CODE},    {"srcfile", "file", KEY_OF_CODE},
    {"dso", "module", KEY_OF_CODE},      {"pid", "thread", KEY_OF_TASK},
    {"tid", "thread", KEY_OF_TASK},      {"tgid", "process", KEY_OF_TASK},
    {"comm", "command", KEY_OF_TASK},    {"cpu", "cpu", KEY_OF_CPU},
    {"time", "time", KEY_OF_TIME},       {"overhead", "function", KEY_OF_COST},
    {"sample", "function", KEY_OF_COST}, {"period", "function", KEY_OF_COST},
};

/* NULL when it is unknown. */
static const struct sort_key *key_named(const char *name, size_t size)
{
    for (size_t i = 0; i < SPROF_COUNT_OF(known_keys); i++)
        if (strlen(known_keys[i].name) == size && strncasecmp(known_keys[i].name, name, size) == 0)
            return &known_keys[i];
    return NULL;
}

int take_sort_keys(const char *keys, const char **by)
{
    bool is_given[SPROF_COUNT_OF(known_keys)] = {0};
    const char *at = keys;
    do {
        at += strspn(at, ", ");
        size_t size = strcspn(at, ", ");
        const struct sort_key *key = key_named(at, size);
        if (!key)
            return usage_error("report",
                               "there is no --sort \"%.*s\": choose from symbol, dso, srcline, "
                               "srcfile, comm, pid, tgid, cpu, time",
                               (int)size, at);
        is_given[key - known_keys] = true;
        at += size;
    } while (at[strspn(at, ", ")]);
    const struct sort_key *chosen = NULL;
    for (size_t i = 0; i < SPROF_COUNT_OF(known_keys); i++) {
        const struct sort_key *key = &known_keys[i];
        if (is_given[i] && !chosen) {
            chosen = key;
            *by = key->view;
        }
        if (is_given[i] && key->kind != chosen->kind && key->kind != KEY_OF_COST)
            notice(
                "rows are by %s, and are not split by %s too; a filter such as --comms picks one",
                chosen->view, key->name);
    }
    return KEEP_GOING;
}
