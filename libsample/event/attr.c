#include "event/attr.h"

#include "event/kind.h"
#include "event/names.h"
#include "unwind/unwind.h"

enum {
    DEFAULT_STACK_COPY = 24 * 1024,
    STACK_COPY_FOR_LEAF = 2048,
    STACK_COPY_FOR_CALLER = 512,
    SAMPLE_FIELDS_SIZE = 64,
    TYPICAL_CHAIN_SIZE = 512,
    TYPICAL_BRANCHES_SIZE = 32 * sizeof(struct perf_branch_entry)
};

/* Every event ends its records alike, so any event's layout finds a record's id and time. */
static void set_common(struct perf_event_attr *attr)
{
    attr->size = sizeof(*attr);
    attr->sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
                        PERF_SAMPLE_TIME | PERF_SAMPLE_CPU;
    attr->read_format =
        PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING | PERF_FORMAT_LOST;
    attr->sample_id_all = 1;
    attr->use_clockid = 1;
    attr->clockid = SPROF_SAMPLE_CLOCK;
}

static uint32_t stack_copy_size(const struct sprof_record_options *options)
{
    if (options->stack_copy_size != 0)
        return (options->stack_copy_size + 7) / 8 * 8;
    uint64_t needed = STACK_COPY_FOR_LEAF + (uint64_t)options->max_callers * STACK_COPY_FOR_CALLER;
    return (uint32_t)SPROF_MIN(needed, DEFAULT_STACK_COPY);
}

static void set_stacks(struct perf_event_attr *attr, const struct sprof_record_options *options)
{
    if (options->max_callers == 0 || !(sprof_kind_of(attr)->fields & PERF_SAMPLE_CALLCHAIN))
        return;
    bool from_lbr = attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK;
    attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
    attr->exclude_callchain_kernel = attr->exclude_kernel;
    attr->exclude_callchain_user = options->unwind == SPROF_UNWIND_DWARF && attr->precise_ip == 0;
    /* At a function's entry, frame pointers would pass over its caller. */
    if ((options->unwind == SPROF_UNWIND_FP && !sprof_event_is_probe(attr)) ||
        attr->precise_ip != 0 || from_lbr)
        return;
    attr->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
    attr->sample_regs_user = sprof_unwind_register_mask();
    attr->sample_stack_user = stack_copy_size(options);
}

/* Left to choose the modes, the kernel would add the hypervisor's, which takes privilege. */
static void set_branches(struct perf_event_attr *attr, uint64_t filter)
{
    if (filter == 0)
        return;
    if (!(filter & PERF_SAMPLE_BRANCH_PLM_ALL))
        filter |= PERF_SAMPLE_BRANCH_USER | (attr->exclude_kernel ? 0U : PERF_SAMPLE_BRANCH_KERNEL);
    attr->sample_type |= PERF_SAMPLE_BRANCH_STACK;
    attr->branch_sample_type = filter;
}

void sprof_attr_drop_history(struct perf_event_attr *attr)
{
    attr->sample_type &= ~(uint64_t)PERF_SAMPLE_BRANCH_STACK;
    attr->branch_sample_type = 0;
}

void sprof_attr_for_counting(struct perf_event_attr *attr,
                             const struct sprof_record_options *options)
{
    set_common(attr);
    attr->exclude_hv = attr->exclude_kernel || attr->exclude_user;
    attr->exclude_guest = 1;
    attr->inherit = !options->ids_are_threads;
    /* Attached events start enabled: enabling later can miss a thread that is being created. */
    bool is_launched = options->command && options->id_count == 0;
    attr->disabled = is_launched;
    attr->enable_on_exec = is_launched;
}

void sprof_attr_for_sampling(struct perf_event_attr *attr,
                             const struct sprof_record_options *options, uint64_t branch_filter)
{
    sprof_attr_for_counting(attr, options);
    /* With a fixed period, this field would make a software event sample every occurrence. Some
     * tracepoints count many at once, such as nanoseconds, and then take one sample for them. */
    if (attr->freq || (attr->type == PERF_TYPE_TRACEPOINT && attr->sample_period == 1))
        attr->sample_type |= PERF_SAMPLE_PERIOD;
    set_branches(attr, branch_filter);
    set_stacks(attr, options);
}

void sprof_attr_sample_data(struct perf_event_attr *attr)
{
    if (!sprof_event_uses_counter(attr))
        attr->sample_type |= PERF_SAMPLE_ADDR;
    else if (attr->precise_ip != 0)
        attr->sample_type |= PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_WEIGHT_STRUCT;
}

struct perf_event_attr sprof_attr_leader(const struct perf_event_attr *member, uint64_t config)
{
    struct perf_event_attr attr = {.type = member->type,
                                   .config = config,
                                   .disabled = member->disabled,
                                   .enable_on_exec = member->enable_on_exec,
                                   .inherit = member->inherit,
                                   .exclude_user = member->exclude_user,
                                   .exclude_kernel = member->exclude_kernel,
                                   .exclude_hv = member->exclude_hv,
                                   .exclude_guest = member->exclude_guest};
    set_common(&attr);
    attr.read_format = member->read_format;
    return attr;
}

struct perf_event_attr sprof_attr_placeholder(void)
{
    struct perf_event_attr attr = {.type = PERF_TYPE_SOFTWARE,
                                   .config = PERF_COUNT_SW_DUMMY,
                                   .exclude_kernel = 1,
                                   .exclude_hv = 1};
    set_common(&attr);
    attr.read_format = 0;
    return attr;
}

void sprof_attr_track_tasks(struct perf_event_attr *attr)
{
    attr->mmap = 1;
    attr->mmap2 = 1;
    attr->build_id = 1;
    attr->comm = 1;
    attr->comm_exec = 1;
    attr->task = 1;
}

uint64_t sprof_attr_sample_size(const struct perf_event_attr *attr)
{
    uint64_t chain_size = attr->sample_type & PERF_SAMPLE_CALLCHAIN ? TYPICAL_CHAIN_SIZE : 0;
    uint64_t branches_size = attr->branch_sample_type ? TYPICAL_BRANCHES_SIZE : 0;
    return SAMPLE_FIELDS_SIZE + chain_size + branches_size + attr->sample_stack_user;
}
