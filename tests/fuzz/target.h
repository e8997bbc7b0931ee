/* A fuzz target feeds arbitrary bytes to one parser, and aborts when a promise is broken. The
 * suite runs each for a moment; scripts/fuzz links the same functions to libFuzzer. */
#ifndef SPROF_TESTS_FUZZ_TARGET_H
#define SPROF_TESTS_FUZZ_TARGET_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct fuzz_target {
    const char *name;
    /* Calls add_seed() with sound inputs. It runs within a test. */
    void (*make_seeds)(void);
    /* True when the parser accepted the input. It may write to the current folder, and runs
     * outside of tests too, so it cannot use Check. */
    bool (*run)(const uint8_t *data, size_t size);
    unsigned quick_rounds; /* the mutations that the suite tries */
};

#define FUZZ_TARGETS(X)                                                                            \
    X(recording)                                                                                   \
    X(perf_data)                                                                                   \
    X(kernel_record) X(events) X(stack) X(elf) X(fields) X(lines) X(symbol) X(perf_map) X(jitdump)

#define DECLARE_TARGET(name) extern const struct fuzz_target fuzz_##name;
FUZZ_TARGETS(DECLARE_TARGET)

/* Ends with NULL. */
extern const struct fuzz_target *const fuzz_targets[];

#define SEED_FOLDER "seeds"
void add_seed(const void *bytes, size_t size);

#define promise(condition) ((condition) ? (void)0 : break_promise(#condition, __FILE__, __LINE__))
_Noreturn void break_promise(const char *condition, const char *file, int line);

/* A copy with no spare byte, for ASan to guard, or with only a NUL after it. Free it. */
void *exact_copy(const void *bytes, size_t size);
char *text_copy(const void *bytes, size_t size);

/* Reads every byte, for ASan to check. */
void touch(const void *bytes, size_t size);

#define INPUT_FILE "input"
void write_input_file(const void *bytes, size_t size);

#endif
