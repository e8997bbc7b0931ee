#include "store/transcript.h"

#include <check.h>
#include <inttypes.h>
#include <stdlib.h>

static void transcribe_location(FILE *out, const struct sprof_catalog *catalog, uint32_t id)
{
    const struct sprof_location *location = sprof_catalog_location(catalog, id);
    fprintf(out, "%s+%" PRIx64 "%s",
            sprof_module_name(sprof_catalog_module(catalog, location->module)), location->offset,
            location->is_return ? "r" : "");
}

void transcribe_stack(FILE *out, const struct sprof_catalog *catalog, uint32_t stack)
{
    for (; stack >= SPROF_FIRST_STACK; stack = sprof_catalog_stack(catalog, stack)->caller) {
        transcribe_location(out, catalog, sprof_catalog_stack(catalog, stack)->location);
        fputc(' ', out);
    }
    fprintf(out, "end=%u\n", stack);
}

void transcribe_sample(FILE *out, const struct sprof_catalog *catalog,
                       const struct sprof_sample *sample)
{
    const struct sprof_thread *thread = sprof_catalog_thread(catalog, sample->thread);
    fprintf(out, "%" PRIu64 " event=%u weight=%" PRIu64 " cpu=%u exact=%d %s/%s %d/%d ",
            sample->time_ns, sample->event, sample->weight, sample->cpu, sample->exact_ip,
            thread->process_name, thread->name, thread->pid, thread->tid);
    for (uint32_t i = 0; i < sample->branch_count; i++) {
        const struct sprof_branch *branch = &sample->branches[i];
        transcribe_location(out, catalog, sprof_catalog_edge(catalog, branch->edge)->from);
        fputc('>', out);
        transcribe_location(out, catalog, sprof_catalog_edge(catalog, branch->edge)->to);
        fprintf(out, "/%u/%u/%u ", branch->flags, branch->type, branch->cycles);
    }
    const uint64_t *values = sprof_catalog_attributes(catalog, sample->attributes)->values;
    for (int key = 0; key < SPROF_ATTRIBUTE_COUNT; key++) {
        if (values[key] != 0 && key == SPROF_ATTRIBUTE_DATA_MODULE)
            fprintf(out, "%d=%s ", key, sprof_catalog_module(catalog, values[key] - 1)->path);
        else if (values[key] != 0)
            fprintf(out, "%d=%" PRIu64 " ", key, values[key]);
    }
    const struct sprof_sample_data *data = &sample->data;
    if (data->elf_addr || data->scrambled_addr || data->latency)
        fprintf(out, "data=%" PRIx64 "/%" PRIx64 "/%" PRIu64 " ", data->elf_addr,
                data->scrambled_addr, data->latency);
    fputs("| ", out);
    transcribe_stack(out, catalog, sample->stack);
}

static void transcribe_tallies(FILE *out, const struct sprof_tally *tallies, int count)
{
    for (int i = 0; i < count; i++)
        if (tallies[i].known)
            fprintf(out, " %d=%" PRIu64, i, tallies[i].value);
    fputc('\n', out);
}

void transcribe_run(FILE *out, const struct sprof_run *run)
{
    fputs("run", out);
    transcribe_tallies(out, run->tallies, SPROF_RUN_TALLY_COUNT);
    for (uint32_t i = 0; i < run->event_count; i++) {
        const struct sprof_event *event = &run->events[i];
        fprintf(out, "event %s (%s) %u %" PRIx64 " %" PRIu64 " %" PRIu64 " %" PRIx64 " %u %x",
                event->name, event->meaning, event->type, event->config, event->period,
                event->frequency, event->branch_filter, event->precise, event->flags);
        transcribe_tallies(out, event->tallies, SPROF_EVENT_TALLY_COUNT);
    }
    for (uint32_t i = 0; i < run->property_count; i++)
        fprintf(out, "property %s=%s\n", run->properties[i].key, run->properties[i].value);
    for (uint32_t i = 0; i < run->note_count; i++)
        fprintf(out, "note %s\n", run->notes[i]);
}

struct listener {
    struct transcript *transcript;
    FILE *out;
};

static bool take(void *context, const struct sprof_sample *sample, struct sprof_error *error)
{
    (void)error;
    struct listener *listener = context;
    transcribe_sample(listener->out, listener->transcript->catalog, sample);
    listener->transcript->sample_count++;
    return true;
}

struct transcript transcribe_file(const char *path)
{
    struct transcript transcript = {.catalog = sprof_catalog_new()};
    size_t size;
    struct listener listener = {&transcript, open_memstream(&transcript.samples, &size)};
    ck_assert_ptr_nonnull(listener.out);
    transcript.read = sprof_read(path, NULL, transcript.catalog, &transcript.run,
                                 (struct sprof_sink){&listener, take}, &transcript.error);
    fclose(listener.out);
    FILE *out = open_memstream(&transcript.run_text, &size);
    transcribe_run(out, &transcript.run);
    fclose(out);
    return transcript;
}

void transcript_free(struct transcript *transcript)
{
    sprof_catalog_free(transcript->catalog);
    sprof_run_clear(&transcript->run);
    free(transcript->samples);
    free(transcript->run_text);
}
