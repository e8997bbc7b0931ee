/* Takes a command's arguments, which may hold secrets, out of what a recording says of it. */
#ifndef SPROF_LOAD_TITLES_H
#define SPROF_LOAD_TITLES_H

#include "sprof/catalog.h"
#include "sprof/run.h"

/* Leaves the program's name as the run's command. A process may write its title into its name too,
 * so threads are renamed in `catalog`. False when memory runs out. */
bool sprof_drop_arguments(struct sprof_run *run, struct sprof_catalog *catalog);

#endif
