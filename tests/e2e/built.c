#include "e2e/built.h"

#include <limits.h>
#include <stdio.h>

static const char spinner_source[] =
    "#include <stdlib.h>\n"
    "#include <time.h>\n"
    "#include <unistd.h>\n"
    "static volatile unsigned sum;\n"
    "static inline void step(unsigned i) { if (i % 4) sum += i; else sum *= i; }\n"
    "__attribute__((noinline)) static void SPIN(long ms) {\n"
    "    while (clock() < ms * 1000)\n"
    "        for (unsigned i = 0; i < 200000; i++)\n"
    "            step(i);\n"
    "}\n"
    "int main(int argc, char **argv) {\n"
    "    if (argc < 2 || write(1, \"ready\\n\", 6) != 6) return 1;\n"
    "    SPIN(atol(argv[1]));\n"
    "    return sum == 1;\n"
    "}\n";

void build_spinner(const char *output, const char *function, const char *flag)
{
    char source[PATH_MAX];
    char name[PATH_MAX];
    (void)snprintf(source, sizeof(source), "%s.c", output);
    (void)snprintf(name, sizeof(name), "-DSPIN=%s", function);
    put_text_file(source, spinner_source);
    run_ok(ARGV("gcc", "-O2", "-g", name, flag, source, "-o", output));
}

json_t *report_by(const char *view, const char *path)
{
    return run_json(SPROF("report", path, "--by", view, "--format", "json"));
}

double total_percent(const json_t *report, const char *function)
{
    json_t *totals = json_object_get(row_with(report, "function", function), "total");
    return totals ? number_at(json_object_iter_value(json_object_iter(totals)), "percent") : 0;
}

const char *report_notes(const json_t *report)
{
    return keep(json_dumps(json_object_get(json_object_get(report, "summary"), "notes"), 0));
}
