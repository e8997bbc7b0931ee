/* The catalog interns what samples refer to: modules, locations, stacks, threads, branch edges
 * and sets of attributes.
 * Ids are dense, and an entry refers only to entries made before it. Reading several recordings
 * into one catalog merges them. Pointers that it returns last until it is reset or freed. */
#ifndef SPROF_CATALOG_H
#define SPROF_CATALOG_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* No entry. The sprof_catalog_add_* calls return it when memory runs out or a part is SPROF_NO_ID.
 */
#define SPROF_NO_ID UINT32_MAX

/* A longer build id is cut to this size, everywhere alike. */
#define SPROF_MAX_BUILD_ID 32
#define SPROF_CONTENT_HASH_SIZE 16
#define SPROF_MAX_STACK_DEPTH 4096

/* The file size of a module whose file the recorder could not reach. No file matches it. */
#define SPROF_SIZE_OUT_OF_REACH UINT64_MAX

/* The path of a module of unknown kind that stands for time of which no stack is known. */
#define SPROF_UNSAMPLED_NAME "[not sampled]"

/* The values of every enum in this file are stored in recordings: add, never renumber. */

enum sprof_module_kind {
    SPROF_MODULE_UNKNOWN, /* no mapping is known; offsets are run-time addresses */
    SPROF_MODULE_FILE,    /* offsets are file offsets */
    SPROF_MODULE_VDSO,    /* offsets are offsets in `image` */
    SPROF_MODULE_KERNEL,  /* offsets are run-time addresses; only saved symbols name them */
    SPROF_MODULE_JIT,     /* code without a file; likewise */
    SPROF_MODULE_KIND_COUNT
};

struct sprof_build_id {
    uint8_t size; /* 0: none */
    uint8_t bytes[SPROF_MAX_BUILD_ID];
};

struct sprof_module {
    enum sprof_module_kind kind;
    const char *path; /* as the target saw it, or a name in brackets such as "[kernel]" */
    struct sprof_build_id build_id;
    /* With no build id, these tell one build of a file from the next. 0: unknown. */
    uint64_t file_size;
    uint64_t modified_ns;
    /* Tells apart code that reuses addresses: one boot of a kernel, one life of JIT code. */
    uint64_t generation;

    /* Set by attachments, and ignored when a module is added. */
    const uint8_t *content_hash; /* SPROF_CONTENT_HASH_SIZE bytes, or NULL */
    const void *image;
    size_t image_size;
};

struct sprof_location {
    uint64_t offset;
    uint32_t module;
    uint32_t is_return; /* 1 for a return address, whose call holds the byte at `offset` - 1 */
};

/* Why a stack has no more callers. Stack ids below SPROF_FIRST_STACK are these values, and stand
 * for the empty stack: following `caller` from any stack ends at one of them. */
enum sprof_stack_end {
    SPROF_STACK_WHOLE,       /* reached the start of its process or thread */
    SPROF_STACK_LIMITED,     /* the user asked for no more callers */
    SPROF_STACK_UNVERIFIED,  /* a chain that came ready-made, with no word on why it ends */
    SPROF_STACK_CUT_COPY,    /* deeper than the copied stack; this and all below are cut stacks */
    SPROF_STACK_CUT_NO_CFI,  /* code without unwind information */
    SPROF_STACK_CUT_NO_FILE, /* the code's file or mapping was out of reach */
    SPROF_STACK_CUT_INVALID, /* the next frame made no sense */
    SPROF_STACK_CUT_DEPTH,   /* deeper than SPROF_MAX_STACK_DEPTH */
    SPROF_STACK_CUT_SHED,    /* the recorder was too busy */
    SPROF_STACK_CUT_DAMAGE,  /* the callers were in a damaged part of the recording */
    SPROF_STACK_CUT_NO_REGISTERS, /* the sample had no usable user registers */
    SPROF_STACK_CUT_CHAIN,        /* frame pointers alone were followed, and broke off */
    SPROF_STACK_CUT_PAGE,         /* the copy met a page that was not in memory */
    SPROF_STACK_CUT_HARDWARE,     /* the CPU's own record of the calls ran out */
    SPROF_STACK_CUT_UNSAMPLED,    /* time of the wall clock of which no frame is known */
    SPROF_STACK_CUT_WOKEN,        /* the thread stopped waiting before its stack was copied */
    SPROF_STACK_END_COUNT,
    SPROF_FIRST_STACK = 32
};

static inline bool sprof_stack_is_cut(enum sprof_stack_end end)
{
    return end >= SPROF_STACK_CUT_COPY;
}

/* A stack is its innermost frame on top of a shorter stack. Kernel frames lie on user frames. */
struct sprof_stack {
    uint32_t caller; /* a stack id */
    uint32_t location;
};

/* A thread that is renamed, or whose process execs, becomes a new entry. */
struct sprof_thread {
    int32_t pid;
    int32_t tid;
    const char *name; /* "" when unknown */
    const char *process_name;
};

/* A taken branch, between two locations. */
struct sprof_edge {
    uint32_t from;
    uint32_t to;
};

enum sprof_attachment_kind {
    SPROF_ATTACH_BUILD_ID,     /* for a module that was added without one */
    SPROF_ATTACH_CONTENT_HASH, /* XXH3-128 of the file, in canonical byte order */
    SPROF_ATTACH_IMAGE,        /* the vDSO's ELF image, or a file's headers */
    SPROF_ATTACH_SYMBOL,       /* the name of the offsets from `start` to `start` + `length` */
    /* From sprof pack. docs/maintainers/recording-format.md gives their layouts. */
    SPROF_ATTACH_PACKED_BINARY, /* what is known of the file as a whole */
    SPROF_ATTACH_PACKED_CODE,   /* the code from `start` to `start` + `length`, and its places */
    SPROF_ATTACH_PACKED_SOURCE, /* lines of one source file */
    SPROF_ATTACH_PACKED_DIGEST, /* the MD5 of a source file of which another version was at hand */
    SPROF_ATTACH_KERNEL_TEXT, /* the kernel or its module lies from `start` to `start` + `length` */
    /* For JIT code; their layouts are there too. */
    SPROF_ATTACH_JIT_PROCESS,     /* the process that made the module's code; `start` is its pid */
    SPROF_ATTACH_JIT_LINE,        /* the source line of the code at `start` */
    SPROF_ATTACH_JIT_FINGERPRINT, /* of unnamed code from `start` to `start` + `length` */
    /* From sprof pack too. */
    SPROF_ATTACH_PACKED_FIELDS,   /* the data that the code from `start` on touches */
    SPROF_ATTACH_PACKED_LAYOUT,   /* the members of one type */
    SPROF_ATTACH_PACKED_VARIABLE, /* the name of the data from `start` to `start` + `length` */
};

/* A fact about a module that may be learnt after its first sample. */
struct sprof_attachment {
    uint32_t module;
    uint32_t kind; /* an enum sprof_attachment_kind; readers keep kinds that they do not know */
    uint64_t start;
    uint64_t length;
    const void *bytes; /* the catalog's copy has a NUL after it */
    size_t size;
};

/* What a thread was doing, in a sample of the wall clock. */
enum sprof_thread_state {
    SPROF_STATE_NONE,
    SPROF_STATE_RUNNING,
    SPROF_STATE_RUNNABLE, /* wanting a CPU */
    SPROF_STATE_LOCK,
    SPROF_STATE_DISK,
    SPROF_STATE_NETWORK,
    SPROF_STATE_SLEEP,
    SPROF_STATE_CHILD,
    SPROF_STATE_OTHER,
    SPROF_STATE_COUNT
};

enum sprof_data_kind {
    SPROF_DATA_NONE,     /* the sample has no data address */
    SPROF_DATA_UNMAPPED, /* in no mapping that the kernel announced */
    SPROF_DATA_GLOBAL,   /* in a binary's writable segments */
    SPROF_DATA_STACK,
    SPROF_DATA_HEAP, /* any other private memory without a file */
    SPROF_DATA_MAPPING,
    SPROF_DATA_MAPPING_OR_HEAP, /* a block may have moved, unannounced, to where it had been */
    SPROF_DATA_KIND_COUNT
};

/* What served an access. Some hardware says only what did not. */
enum sprof_memory_level {
    SPROF_LEVEL_UNKNOWN,
    SPROF_LEVEL_L1,
    SPROF_LEVEL_FILL_BUFFER, /* a miss of the same line was under way */
    SPROF_LEVEL_PAST_L1,
    SPROF_LEVEL_L2,
    SPROF_LEVEL_PAST_L2,
    SPROF_LEVEL_L3,
    SPROF_LEVEL_PAST_L3,
    SPROF_LEVEL_L4,
    SPROF_LEVEL_OTHER_CACHE,
    SPROF_LEVEL_REMOTE_CACHE,
    SPROF_LEVEL_RAM,
    SPROF_LEVEL_REMOTE_RAM,
    SPROF_LEVEL_CXL,
    SPROF_LEVEL_PERSISTENT,
    SPROF_LEVEL_IO,
    SPROF_LEVEL_UNCACHED,
    SPROF_LEVEL_COUNT
};

enum sprof_access_flag {
    SPROF_ACCESS_LOAD = 1 << 0,
    SPROF_ACCESS_STORE = 1 << 1,
    SPROF_ACCESS_LOCKED = 1 << 2,
    SPROF_ACCESS_CONTENDED = 1 << 3, /* another core had modified its line */
};

enum sprof_attribute {
    SPROF_ATTRIBUTE_STATE,   /* an enum sprof_thread_state */
    SPROF_ATTRIBUTE_DORMANT, /* 1: this time is no sign that the thread has had work */
    /* The global variable that the sample is about, such as a lock: its module's id plus 1, and an
     * ELF address within it. A sample of an access has the address in its `data`, and its module
     * may be a mere name for a mapping. */
    SPROF_ATTRIBUTE_DATA_MODULE,
    SPROF_ATTRIBUTE_DATA_ADDRESS,
    SPROF_ATTRIBUTE_DATA_KIND, /* an enum sprof_data_kind */
    SPROF_ATTRIBUTE_LEVEL,     /* an enum sprof_memory_level */
    SPROF_ATTRIBUTE_ACCESS,    /* a set of enum sprof_access_flag */
    SPROF_ATTRIBUTE_COUNT
};

/* What else is known of a sample. A value of 0 is absent, and the set with none has the id 0. */
struct sprof_attributes {
    uint64_t values[SPROF_ATTRIBUTE_COUNT];
};

#define SPROF_NO_ATTRIBUTES 0

enum sprof_entry_kind {
    SPROF_MODULES,
    SPROF_LOCATIONS,
    SPROF_STACKS,
    SPROF_THREADS,
    SPROF_EDGES,
    SPROF_ATTACHMENTS,
    SPROF_ATTRIBUTE_SETS,
    SPROF_ENTRY_KIND_COUNT
};

struct sprof_catalog;

/* NULL when memory runs out. */
struct sprof_catalog *sprof_catalog_new(void);
void sprof_catalog_free(struct sprof_catalog *catalog);

/* Forgets every entry, to bound memory, and starts a new epoch. Whoever keeps ids checks the epoch.
 */
void sprof_catalog_reset(struct sprof_catalog *catalog);
uint32_t sprof_catalog_epoch(const struct sprof_catalog *catalog);

/* One more than the highest id of a kind. */
uint32_t sprof_catalog_count(const struct sprof_catalog *catalog, enum sprof_entry_kind kind);

/* Each copies its argument and returns the id, which is the old one for an equal entry. */
uint32_t sprof_catalog_add_module(struct sprof_catalog *catalog, const struct sprof_module *module);
uint32_t sprof_catalog_add_location(struct sprof_catalog *catalog, struct sprof_location location);
uint32_t sprof_catalog_add_stack(struct sprof_catalog *catalog, struct sprof_stack stack);
uint32_t sprof_catalog_add_thread(struct sprof_catalog *catalog, const struct sprof_thread *thread);
uint32_t sprof_catalog_add_edge(struct sprof_catalog *catalog, struct sprof_edge edge);
uint32_t sprof_catalog_add_attachment(struct sprof_catalog *catalog,
                                      const struct sprof_attachment *attachment);
uint32_t sprof_catalog_add_attributes(struct sprof_catalog *catalog,
                                      const struct sprof_attributes *attributes);

/* The entry keeps its id, and is still found by its old names. False when memory runs out. */
bool sprof_catalog_rename_thread(struct sprof_catalog *catalog, uint32_t id, const char *name,
                                 const char *process_name);

const struct sprof_module *sprof_catalog_module(const struct sprof_catalog *catalog, uint32_t id);
const struct sprof_location *sprof_catalog_location(const struct sprof_catalog *catalog,
                                                    uint32_t id);
/* `id` is at least SPROF_FIRST_STACK. */
const struct sprof_stack *sprof_catalog_stack(const struct sprof_catalog *catalog, uint32_t id);
const struct sprof_thread *sprof_catalog_thread(const struct sprof_catalog *catalog, uint32_t id);
const struct sprof_edge *sprof_catalog_edge(const struct sprof_catalog *catalog, uint32_t id);
const struct sprof_attachment *sprof_catalog_attachment(const struct sprof_catalog *catalog,
                                                        uint32_t id);
const struct sprof_attributes *sprof_catalog_attributes(const struct sprof_catalog *catalog,
                                                        uint32_t id);

/* These two take any stack id, and constant time. */
enum sprof_stack_end sprof_catalog_stack_end(const struct sprof_catalog *catalog, uint32_t id);
uint32_t sprof_catalog_stack_depth(const struct sprof_catalog *catalog, uint32_t id);

/* The last part of the module's path, as tables show it. */
const char *sprof_module_name(const struct sprof_module *module);

struct sprof_build_id sprof_build_id_from(const void *bytes, size_t size);

/* Trailing zeros do not count, since older perf pads short build ids. False when either is absent.
 */
bool sprof_build_id_equal(const struct sprof_build_id *a, const struct sprof_build_id *b);

#ifdef __cplusplus
}
#endif

#endif
