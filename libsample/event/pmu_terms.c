#include "event/pmu_terms.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

#include "event/names.h"

enum {
    CONFIG_BITS = 64
};

static __u64 *config_named(struct perf_event_attr *attr, const char *name)
{
    if (strcasecmp(name, "config") == 0)
        return &attr->config;
    if (strcasecmp(name, "config1") == 0)
        return &attr->config1;
    return strcasecmp(name, "config2") == 0 ? &attr->config2 : NULL;
}

static bool parse_value(const char *text, uint64_t *value)
{
    char *end;
    errno = 0;
    *value = strtoull(text, &end, strncasecmp(text, "0x", 2) == 0 ? 16 : 10);
    return isdigit((unsigned char)*text) && *end == '\0' && errno == 0;
}

/* A format such as "config:0-7,32-35" takes the value's bits lowest first. */
static bool spread_bits(char *format, uint64_t value, struct perf_event_attr *attr)
{
    __u64 *config = config_named(attr, strsep(&format, ":"));
    if (!config || !format)
        return false;
    for (; isdigit((unsigned char)*format); format += *format == ',') {
        unsigned long bit = strtoul(format, &format, 10);
        unsigned long last = *format == '-' ? strtoul(format + 1, &format, 10) : bit;
        for (; bit <= last && bit < CONFIG_BITS; bit++, value >>= 1)
            *config = (*config & ~(UINT64_C(1) << bit)) | (value & 1) << bit;
    }
    return value == 0;
}

static bool apply_field(const struct sprof_pmus *pmus, const struct sprof_pmu *pmu, const char *key,
                        const char *text, struct perf_event_attr *attr, struct sprof_error *error)
{
    uint64_t value = 1;
    if (text && !parse_value(text, &value))
        return sprof_fail(error, "the term %s needs a number, not \"%s\"", key, text);
    __u64 *config = config_named(attr, key);
    if (config) {
        *config = value;
        return true;
    }
    char *format = sprof_pmu_file(pmus, pmu, "format", key);
    if (!format)
        return sprof_fail(error,
                          "unknown term \"%s\": the PMU %s has no such field or event. See "
                          "/sys/bus/event_source/devices/%s/format, or run sprof list",
                          key, pmu->name, pmu->name);
    bool fits = spread_bits(format, value, attr);
    free(format);
    return fits || sprof_fail(error, "%s=%s does not fit that field of the PMU %s", key,
                              text ? text : "1", pmu->name);
}

/* Such as "event=0xcd,umask=0x1". A value of "?" is for the user to give. */
static bool apply_alias(const struct sprof_pmus *pmus, const struct sprof_pmu *pmu, char *terms,
                        struct perf_event_attr *attr, struct sprof_error *error)
{
    for (char *value; (value = strsep(&terms, ", \n")) != NULL;) {
        const char *key = strsep(&value, "=");
        bool is_open = value && *value == '?';
        if (*key != '\0' && !is_open && !apply_field(pmus, pmu, key, value, attr, error))
            return false;
    }
    return true;
}

bool sprof_apply_pmu_term(const struct sprof_pmus *pmus, const struct sprof_pmu *pmu,
                          const char *key, const char *value, struct perf_event_attr *attr,
                          struct sprof_error *error)
{
    char *alias = value ? NULL : sprof_pmu_file(pmus, pmu, "events", key);
    if (!alias)
        return (!value && sprof_parse_raw_code(key, &attr->config)) ||
               apply_field(pmus, pmu, key, value, attr, error);
    bool applied = apply_alias(pmus, pmu, alias, attr, error);
    free(alias);
    return applied;
}

bool sprof_pmu_has_alias(const struct sprof_pmus *pmus, const struct sprof_pmu *pmu,
                         const char *name)
{
    char *alias = sprof_pmu_file(pmus, pmu, "events", name);
    bool exists = alias != NULL;
    free(alias);
    return exists;
}
