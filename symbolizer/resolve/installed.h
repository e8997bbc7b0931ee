/* Tells by its path alone whether a file came with a system, a toolchain or a package. */
#ifndef SPROF_RESOLVE_INSTALLED_H
#define SPROF_RESOLVE_INSTALLED_H

#include <stdbool.h>

/* The folder "." holds every relative path. */
bool sprof_is_below(const char *path, const char *folder);

bool sprof_is_installed_binary(const char *path);
bool sprof_is_installed_source(const char *path);

/* Whether it lies where only the system's package manager puts files. */
bool sprof_is_distribution_binary(const char *path);

#endif
