#include "fuzz/library.h"

#include "harness/files.h"
#include "harness/program.h"
#include "harness/suite.h"
#include "resolve/object.h"

static const char source[] =
    "int elsewhere(char *);\n"
    "static inline int inner(int x) { return x & 1 ? x * 3 : elsewhere(0); }\n"
    "static inline int middle(int x) { return inner(x) + inner(x + 1); }\n"
    "int sized(int n) { char a[n]; _Alignas(64) char b[9]; return elsewhere(a) + elsewhere(b); }\n"
    "int outer(int n)\n"
    "{\n"
    "    int sum = 0;\n"
    "    while (n--)\n"
    "        sum += n == 77 ? sized(n) : middle(n);\n"
    "    return sum;\n"
    "}\n";

const char *build_small_library(const char *flag, size_t *size)
{
    put_text_file("small.c", source);
    run_ok(ARGV("gcc", "-O2", "-g", "-fPIC", "-shared", "-nostdlib", flag,
                "-Wl,-z,noseparate-code,-z,norelro,--build-id", "small.c", "-o", SMALL_LIBRARY));
    return file_contents(SMALL_LIBRARY, size);
}

GElf_Shdr small_library_section(const char *name)
{
    struct sprof_object object;
    GElf_Shdr header;
    ck_assert(sprof_object_open(&object, SMALL_LIBRARY));
    ck_assert_ptr_nonnull(gelf_getshdr(sprof_elf_section(object.elf, name), &header));
    sprof_object_close(&object);
    return header;
}
