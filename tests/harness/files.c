#include "harness/files.h"

#include <check.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include "harness/program.h"
#include "support/file.h"

char *file_contents(const char *path, size_t *size)
{
    char *bytes = sprof_read_file(path, SIZE_MAX, size);
    ck_assert_msg(bytes != NULL, "cannot read %s", path);
    return keep(bytes);
}

void put_file(const char *path, const void *bytes, size_t size)
{
    FILE *file = fopen(path, "wbe");
    ck_assert_msg(file != NULL, "cannot create %s", path);
    ck_assert_uint_eq(fwrite(bytes, 1, size, file), size);
    ck_assert_int_eq(fclose(file), 0);
}

void put_text_file(const char *path, const char *text)
{
    put_file(path, text, strlen(text));
}
