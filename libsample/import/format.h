/* The numbers that perf and simpleperf add to the kernel's in a perf.data file. */
#ifndef SPROF_IMPORT_FORMAT_H
#define SPROF_IMPORT_FORMAT_H

#include <stdint.h>

#define SPROF_PERF_MAGIC "PERFILE2"
#define SPROF_PERF_BIG_ENDIAN_MAGIC "2ELIFREP"
#define SPROF_PERF_VERSION_1_MAGIC "PERFFILE"

#define SPROF_PERF_FOLDER_REFUSAL                                                                  \
    "%s is perf data in directory form (perf record --threads or --kcore), which sprof does not "  \
    "read. Record without those options"

/* From here on, a sample's time only puts it last: it is a sum of perf record --off-cpu. */
#define SPROF_PERF_TIME_OF_SUMS (~UINT64_C(0) << 32)

struct sprof_perf_section {
    uint64_t offset;
    uint64_t size;
};

/* In pipe mode it ends after `size`. */
struct sprof_perf_header {
    char magic[8];
    uint64_t size;
    uint64_t attr_size; /* of an attr and the section of its ids together */
    struct sprof_perf_section attrs;
    struct sprof_perf_section data;
    struct sprof_perf_section event_types;
    uint8_t features[32]; /* a bit for each section in the table that follows the data */
};

enum sprof_perf_record {
    SPROF_PERF_DEFERRED_CALLCHAIN = 22, /* the kernel's, but newer than some systems' headers */
    SPROF_PERF_FIRST_TOOL_RECORD = 64,
    SPROF_PERF_ATTR = 64,
    SPROF_PERF_EVENT_TYPE = 65,
    SPROF_PERF_TRACING_DATA = 66,
    SPROF_PERF_BUILD_ID = 67,
    SPROF_PERF_FINISHED_ROUND = 68,
    SPROF_PERF_AUXTRACE = 71,
    SPROF_PERF_EVENT_UPDATE = 78,
    SPROF_PERF_FEATURE = 80,
    SPROF_PERF_COMPRESSED = 81,
    SPROF_PERF_COMPRESSED2 = 83,
    SPROF_SIMPLEPERF_FIRST_RECORD = 32769,
    SPROF_SIMPLEPERF_EVENT_ID = 32774,
};

enum sprof_perf_feature {
    SPROF_FEATURE_BUILD_ID = 2,
    SPROF_FEATURE_HOSTNAME = 3,
    SPROF_FEATURE_OSRELEASE = 4,
    SPROF_FEATURE_VERSION = 5,
    SPROF_FEATURE_ARCH = 6,
    SPROF_FEATURE_CPUDESC = 8,
    SPROF_FEATURE_CMDLINE = 11,
    SPROF_FEATURE_EVENT_DESC = 12,
    SPROF_FEATURE_DIR_FORMAT = 24,
    SPROF_FEATURE_CLOCK_DATA = 29,
    SPROF_FEATURE_SIMPLEPERF_META_INFO = 129,
    SPROF_FEATURE_SIMPLEPERF_INIT_MAP = 134,
    SPROF_FEATURE_COUNT = 256
};

enum {
    SPROF_PERF_PIPE_HEADER_SIZE = 16,
    SPROF_PERF_UPDATE_NAME = 2,               /* a kind of EVENT_UPDATE */
    SPROF_PERF_MISC_BUILD_ID_SIZE = 1 << 15,  /* the byte after a build id gives its size */
    SPROF_PERF_MISC_LOST_BY_FILTER = 1 << 15, /* LOST_SAMPLES that the user's filter left out */
    SPROF_PERF_BUILD_ID_SIZE = 20,
    SPROF_PERF_BUILD_ID_FIELD_SIZE = 24
};

#endif
