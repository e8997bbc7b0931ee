#include "resolve/debuginfod.h"

#include <dlfcn.h>
#include <errno.h>
#include <unistd.h>

/* Loaded on first need, since with libcurl it would slow the start of every command. */
static struct {
    void *(*begin)(void);
    int (*find[2])(void *client, const unsigned char *build_id, int size, char **path);
    void (*end)(void *client);
    bool is_loaded;
} library;

static bool load_function(void *handle, const char *name, void *function)
{
    void *address = dlsym(handle, name);
    memcpy(function, (const void *)&address, sizeof(address));
    return address;
}

static void load_library(void)
{
    void *handle = dlopen("libdebuginfod.so.1", RTLD_LAZY);
    library.is_loaded = handle &&
                        load_function(handle, "debuginfod_begin", (void *)&library.begin) &&
                        load_function(handle, "debuginfod_find_executable",
                                      (void *)&library.find[SPROF_DOWNLOAD_BINARY]) &&
                        load_function(handle, "debuginfod_find_debuginfo",
                                      (void *)&library.find[SPROF_DOWNLOAD_DEBUG_FILE]) &&
                        load_function(handle, "debuginfod_end", (void *)&library.end);
}

/* A descriptor, or a negated errno. */
static int query(enum sprof_download kind, const struct sprof_build_id *build_id, char **path)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_library);
    if (!library.is_loaded)
        return -ELIBACC;
    void *client = library.begin();
    if (!client)
        return -ENOMEM;
    int result = library.find[kind](client, build_id->bytes, build_id->size, path);
    library.end(client);
    return result;
}

bool sprof_download(const struct sprof_search *search, enum sprof_download kind,
                    const struct sprof_build_id *build_id, struct sprof_object *object)
{
    const char *urls = getenv("DEBUGINFOD_URLS");
    if (!search->may_download || build_id->size == 0 || !urls || !urls[strspn(urls, " ")])
        return false;
    char *path = NULL;
    int result = query(kind, build_id, &path);
    if (result >= 0)
        close(result);
    else
        search->findings->download_errno = -result;
    bool opened = result >= 0 && sprof_object_open(object, path);
    free(path);
    return opened;
}
