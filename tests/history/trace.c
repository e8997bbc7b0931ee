#include "history/trace.h"

#include <inttypes.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#define TEXT_OF(number) #number
#define ROUNDS_TEXT(number) TEXT_OF(number)

struct executed {
    uint32_t address;
    bool is_taken;
};

static SPROF_VEC(struct executed) trace;
static uint32_t executions[BRANCHY_LENGTH];
static uint32_t taken[BRANCHY_LENGTH];

/* The harness's calls work only inside a test. NULL when the program fails. */
static FILE *output_of(const char *const argv[])
{
    FILE *out = tmpfile();
    if (!out)
        return NULL;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, fileno(out), STDOUT_FILENO);
    pid_t pid;
    int status;
    bool ok = posix_spawnp(&pid, argv[0], &actions, NULL, (char *const *)argv, environ) == 0 &&
              waitpid(pid, &status, 0) == pid && status == 0 && fseek(out, 0, SEEK_SET) == 0;
    posix_spawn_file_actions_destroy(&actions);
    if (!ok)
        fclose(out);
    return ok ? out : NULL;
}

/* `ending` is that of a line of nm. */
static uint64_t find_symbol(const char *ending)
{
    FILE *symbols = output_of(ARGV("nm", BRANCHY));
    uint64_t address = 0;
    for (char line[256]; symbols && !address && fgets(line, sizeof(line), symbols);)
        address = strstr(line, ending) ? strtoull(line, NULL, 16) : 0;
    if (symbols)
        fclose(symbols);
    return address;
}

/* What comes before main() varies with the environment, and would shift every sample. */
static bool read_trace(FILE *log, uint64_t start, uint64_t end)
{
    char line[128];
    uint64_t next = 0;
    while (fgets(line, sizeof(line), log)) {
        char *rest;
        uint64_t address = strtoull(line + 1, &rest, 16);
        struct executed *last = trace.count ? &trace.items[trace.count - 1] : NULL;
        if (line[0] != 'I' || (!last && address != start))
            continue;
        if (address == end || address - BRANCHY_BASE >= BRANCHY_LENGTH)
            return address == end;
        if (last && address != next) {
            last->is_taken = true;
            taken[last->address - BRANCHY_BASE]++;
        }
        next = address + strtoull(rest + 1, NULL, 10);
        executions[address - BRANCHY_BASE]++;
        if (!sprof_vec_push(&trace, (struct executed){(uint32_t)address, false}))
            return false;
    }
    return false;
}

bool take_trace(void)
{
    const char *program = BRANCHY;
    FILE *log =
        output_of(ARGV("valgrind", "-q", "--tool=lackey", "--basic-counts=no", "--trace-mem=yes",
                       "--vex-guest-chase=no", "--log-fd=1", program, ROUNDS_TEXT(TRACE_ROUNDS)));
    if (!log)
        return false;
    bool ok = read_trace(log, find_symbol(" T main\n"), find_symbol(" T exit\n"));
    fclose(log);
    return ok;
}

uint64_t trace_executions(uint64_t address)
{
    return executions[address - BRANCHY_BASE];
}

uint64_t trace_taken(uint64_t address)
{
    return taken[address - BRANCHY_BASE];
}

static bool is_counted(const struct cut *cut, struct executed executed)
{
    if (cut->only_at)
        return executed.address == cut->only_at;
    const struct listed *listed =
        cut->untaken_count ? listed_at(cut->untaken_count, executed.address) : NULL;
    return executed.is_taken || (listed && listed->flow == SPROF_FLOW_CONDITIONAL);
}

static void print_sample(FILE *script, struct perf_sample sample)
{
    fprintf(script, "%16" PRIx64, sample.ip);
    for (size_t i = 0; i < sample.branch_count; i++)
        fprintf(script, " 0x%llx/0x%llx/P/-/-/0 ", sample.branches[i].from, sample.branches[i].to);
    fputc('\n', script);
}

void cut_trace(struct cut cut)
{
    struct perf_file file = {0};
    start_branchy_file(&file, BRANCHY, cut.event, cut.attr);
    FILE *script = fopen("perf.script", "w");
    ck_assert_ptr_nonnull(script);
    struct perf_branch_entry history[TRACE_DEPTH];
    struct perf_sample sample = {.period = cut.attr.sample_period, .branches = history};
    uint64_t events = 0;
    for (size_t i = 0; i + 1 < trace.count; i++) {
        if (trace.items[i].is_taken) {
            memmove(history + 1, history, sizeof(history) - sizeof(*history));
            history[0] = (struct perf_branch_entry){
                .from = trace.items[i].address, .to = trace.items[i + 1].address, .predicted = 1};
            sample.branch_count += sample.branch_count < TRACE_DEPTH;
        }
        if (!is_counted(&cut, trace.items[i]) || ++events % sample.period != 0)
            continue;
        sample.ip = trace.items[cut.only_at ? i : i + 1].address;
        file.time_ns++;
        perf_add_sample(&file, sample);
        print_sample(script, sample);
    }
    ck_assert_int_eq(fclose(script), 0);
    perf_write(&file, "sprof.data");
}
