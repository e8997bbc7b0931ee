#include "resolve/notes.h"

#include <errno.h>

#include "resolve/installed.h"

#define JAVA_FLAGS "-XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit"
#define NODE_FLAG "--perf-basic-prof"
#define DOTNET_SETTING "DOTNET_PerfMapEnabled=1"
#define DEBUGINFOD_REMEDY                                                                          \
    "set DEBUGINFOD_URLS to your distribution's debuginfod server, install its debug package or "  \
    "pass --debug-dir"

enum {
    FIRST_JAVA_WITH_PERF_MAP = 16
};

static const char *shortfall_of(const struct sprof_module *module,
                                const struct sprof_condition *condition)
{
    const struct sprof_findings *findings = &condition->findings;
    if (findings->corrupt)
        return "its ELF or DWARF data is corrupt, so names or lines are missing; "
               "rebuild or reinstall it";
    if (findings->has_shifted_files)
        return "no source lines, since BOLT has misnumbered the files in gcc's DWARF 5; "
               "build it with -gdwarf-4";
    if (findings->lacks_shared_debug_file)
        return "no source lines, since the dwz file that its debug information needs is missing; "
               "install its debug package or pass --debug-dir";
    if (findings->has_dwarf_package)
        return "no inlined functions, since its .dwp package cannot be read; "
               "restore the .dwo files or rebuild without -gsplit-dwarf";
    if (findings->lacks_split_unit)
        return "no inlined functions, since a .dwo file is missing or from another build; "
               "restore it or rebuild without -gsplit-dwarf";
    if (condition->has_dwarf)
        return NULL;
    if (condition->match == SPROF_MATCH_HEADERS_ONLY && !condition->has_symbol_table)
        return "no names, since it was deleted or replaced before it was recorded; pass "
               "--debug-dir with that build or its debug file, or record as root";
    if (findings->saw_foreign_debug_file)
        return "no source lines, since its debug file is from another build; "
               "install the matching debug package or pass --debug-dir";
    /* A server is asked by build id, and one that has failed is no remedy. */
    if (sprof_is_distribution_binary(module->path) && module->build_id.size > 0 &&
        findings->download_errno == 0)
        return condition->has_symbol_table
                   ? "no source lines, since it has no debug information; " DEBUGINFOD_REMEDY
                   : "no symbols beyond its exports and no source lines, since it is "
                     "stripped; " DEBUGINFOD_REMEDY;
    if (condition->has_symbol_table && condition->is_go)
        return "no source lines, since it has no debug information; "
               "build it without -s and -w in -ldflags, or pass --debug-dir";
    if (condition->has_symbol_table)
        return "no source lines, since it has no debug information; "
               "build it with -g, install its debug package or pass --debug-dir";
    return "no symbols beyond its exports and no source lines, since it is stripped; "
           "install its debug package, pass --debug-dir or build it with -g";
}

static bool note_file(const struct sprof_module *module, const struct sprof_condition *condition,
                      struct sprof_error *note)
{
    const char *name = sprof_module_name(module);
    const char *shortfall = shortfall_of(module, condition);
    char buffer[128];
    if (module->file_size == SPROF_SIZE_OUT_OF_REACH && module->build_id.size == 0) {
        sprof_error_set(note,
                        "%s: no names, since the file that ran was out of reach and %.512s does "
                        "not match it or is gone; "
                        "record as root, or before the file is replaced",
                        name, module->path);
        return true;
    }
    switch (condition->match) {
    case SPROF_MATCH_UNREADABLE:
        sprof_error_set(note,
                        "%s: no names, since %.512s cannot be read (%s); "
                        "restore it or pass --symfs with a copy",
                        name, module->path,
                        condition->open_errno == ENOEXEC
                            ? "not an ELF file"
                            : strerror_r(condition->open_errno, buffer, sizeof(buffer)));
        return true;
    case SPROF_MATCH_DIFFERENT:
        sprof_error_set(note,
                        "%s: no names, since %.512s does not match the build that was recorded; "
                        "record again or pass --symfs with that build",
                        name, module->path);
        return true;
    case SPROF_MATCH_UNVERIFIED:
        sprof_error_set(note,
                        "%s: names are unverified, since the recording does not identify the file; "
                        "record again if it has changed%s%s",
                        name, shortfall ? ". Also: " : "", shortfall ? shortfall : "");
        return true;
    default:
        if (shortfall)
            sprof_error_set(note, "%s: %s", name, shortfall);
        return shortfall;
    }
}

static void add_download_failure(int cause, struct sprof_error *note)
{
    char buffer[128];
    if (cause == ELIBACC)
        sprof_error_set(note, "%s. DEBUGINFOD_URLS needs libdebuginfod.so.1: install it",
                        note->message);
    else if (cause == ENOENT)
        sprof_error_set(note, "%s. debuginfod does not have it", note->message);
    else if (cause != 0)
        sprof_error_set(note, "%s. debuginfod failed: %s", note->message,
                        strerror_r(cause, buffer, sizeof(buffer)));
}

bool sprof_note_binary(const struct sprof_module *module, const struct sprof_condition *condition,
                       struct sprof_error *note)
{
    if (module->kind != SPROF_MODULE_VDSO) {
        bool is_amiss = note_file(module, condition, note);
        if (is_amiss)
            add_download_failure(condition->findings.download_errno, note);
        return is_amiss;
    }
    if (condition->match == SPROF_MATCH_VERIFIED)
        return false;
    sprof_error_set(note,
                    "%s: no names, since the recording holds no readable image of it; "
                    "record again with sprof record",
                    sprof_module_name(module));
    return true;
}

bool sprof_note_packed(const struct sprof_module *module, const struct sprof_packed *packed,
                       struct sprof_error *note)
{
    if (packed->is_corrupt)
        sprof_error_set(note,
                        "%s: names are missing, since what was packed of it is corrupt; "
                        "pack the original again",
                        sprof_module_name(module));
    else
        sprof_error_set(note, "%s", packed->note);
    return note->message[0] != '\0';
}

static void word_jit_remedy(const struct sprof_jit_process *process, struct sprof_error *remedy)
{
    bool is_java = process->runtime == SPROF_JIT_JAVA;
    if (is_java && process->version > 0 && process->version < FIRST_JAVA_WITH_PERF_MAP)
        sprof_error_set(
            remedy,
            "Java %u cannot write one: use Java %d or later, or an agent such as perf-map-agent",
            process->version, FIRST_JAVA_WITH_PERF_MAP);
    else if (is_java)
        sprof_error_set(
            remedy,
            "run jcmd %d Compiler.perfmap while it runs, best just before the recording "
            "ends, or start java with " JAVA_FLAGS "%s",
            process->pid, process->version ? "" : " (both need Java 16)");
    else if (process->has_listing)
        sprof_error_set(remedy,
                        "the one that was read does not list that code, or not for certain");
    else if (process->runtime == SPROF_JIT_NODE)
        sprof_error_set(remedy,
                        "run node with " NODE_FLAG ", or with --perf-prof for source lines");
    else if (process->runtime == SPROF_JIT_DOTNET)
        sprof_error_set(remedy, "run .NET with " DOTNET_SETTING);
    else
        sprof_error_set(remedy, "run node with " NODE_FLAG ", java with " JAVA_FLAGS
                                ", .NET with " DOTNET_SETTING
                                " or PostgreSQL with jit_profiling_support=on");
}

void sprof_note_unsaved_symbols(const struct sprof_module *module,
                                const struct sprof_jit_process *process, struct sprof_error *note)
{
    const char *why = "the recording shows no mapping there; "
                      "if it lost records, record again at a lower rate";
    if (module->kind == SPROF_MODULE_KERNEL)
        why = "the recording holds no kernel symbol for it; unless it is a stub that the "
              "kernel generated, record as a user who sees addresses in /proc/kallsyms";
    struct sprof_error remedy;
    if (module->kind == SPROF_MODULE_JIT) {
        word_jit_remedy(process, &remedy);
        sprof_error_set(&remedy, "no perf map or jitdump named it; %s", remedy.message);
        why = remedy.message;
    }
    sprof_error_set(note, "%s: some code has no name, since %s", sprof_module_name(module), why);
}
