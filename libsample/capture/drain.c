#include "capture/capture.h"

static bool starts_sampled_process(const struct sprof_capture *capture,
                                   const struct sprof_record *record)
{
    return record->type == PERF_RECORD_FORK && record->pid == record->tid &&
           capture->attached.tids.count == 0 && !capture->members.takes_all;
}

/* Leaves in the record only the losses that the counters have not shown already. */
static void reconcile_loss(struct sprof_capture *capture, struct sprof_record *record)
{
    uint64_t counted = capture->run->tallies[SPROF_RUN_LOST].value;
    capture->announced_lost += record->lost;
    record->lost = capture->announced_lost - SPROF_MIN(counted, capture->announced_lost);
}

static bool deliver(struct sprof_capture *capture, const struct perf_event_header *header,
                    uint64_t time_ns, struct sprof_collector *collector, struct sprof_error *error)
{
    const struct sprof_layout *layouts = capture->layouts.items;
    uint32_t event = 0;
    if (capture->layouts.count > 1)
        event = sprof_counters_event_of(&capture->counters, sprof_peek_id(layouts, header));
    struct sprof_record record;
    if (!sprof_decode(&layouts[event], header, &record)) {
        sprof_tally_add(&capture->run->tallies[SPROF_RUN_DROPPED], 1);
        return true;
    }
    record.time_ns = time_ns + capture->clock_offset_ns;
    if (record.type == PERF_RECORD_LOST || record.type == PERF_RECORD_LOST_SAMPLES)
        reconcile_loss(capture, &record);

    bool is_member = true;
    if (capture->on_cpus &&
        !sprof_members_check(&capture->members, &record, event, collector, &is_member, error))
        return false;
    if (!is_member)
        return true;
    if (record.type == PERF_RECORD_MMAP)
        capture->last_mapping_ns = record.time_ns;
    bool is_duplicate = false;
    if (capture->attached.may_overlap &&
        !sprof_overlap_check(&capture->overlap, &record, event, &is_duplicate))
        return sprof_out_of_memory(error);
    if (starts_sampled_process(capture, &record) &&
        !sprof_accounts_add_child(&capture->accounts, record.pid))
        return sprof_out_of_memory(error);
    if (capture->stepper)
        return sprof_stepper_take(capture->stepper, &record, event, collector, error);
    return is_duplicate || sprof_collector_take(collector, &record, event, error);
}

static bool hand_over_names(struct sprof_attached *attached, struct sprof_collector *collector,
                            struct sprof_error *error)
{
    bool taken = true;
    for (size_t i = 0; taken && i < attached->names.count; i++) {
        const struct sprof_thread_name *name = &attached->names.items[i];
        const struct sprof_record record = {
            .type = PERF_RECORD_COMM, .pid = name->pid, .tid = name->tid, .comm = name->text};
        taken = sprof_collector_take(collector, &record, 0, error);
    }
    sprof_vec_free(&attached->names);
    return taken;
}

static bool note_forbidden(struct sprof_capture *capture, struct sprof_error *error)
{
    return !capture->members.met_forbidden ||
           sprof_run_note(capture->run,
                          "the mappings of other users' processes are out of reach, "
                          "so their code has no names; CAP_SYS_PTRACE allows reading them") ||
           sprof_out_of_memory(error);
}

bool sprof_capture_drain(struct sprof_capture *capture, uint64_t horizon_ns,
                         struct sprof_collector *collector, struct sprof_error *error)
{
    struct sprof_merge *merge = &capture->merge;
    if (capture->stepper && !sprof_stepper_receive(capture->stepper, error))
        return false;
    if (!hand_over_names(&capture->attached, collector, error))
        return false;
    /* Records bear the kernel's time, whatever time namespace sprof is in. */
    sprof_merge_begin(merge, horizon_ns == UINT64_MAX ? horizon_ns
                                                      : horizon_ns - capture->clock_offset_ns);
    uint64_t time_ns;
    for (const struct perf_event_header *header; (header = sprof_merge_peek(merge, &time_ns));) {
        if (!deliver(capture, header, time_ns, collector, error))
            return false;
        sprof_merge_pop(merge);
    }
    capture->drained_ns = horizon_ns;
    return note_forbidden(capture, error) &&
           (!capture->stepper ||
            sprof_stepper_advance(capture->stepper, horizon_ns, collector, error));
}
