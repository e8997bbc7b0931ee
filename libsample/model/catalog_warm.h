#ifndef SPROF_MODEL_CATALOG_WARM_H
#define SPROF_MODEL_CATALOG_WARM_H

#include "sprof/catalog.h"

/* As sprof_warm, for what adding stacks looks up. */
void sprof_catalog_warm(const struct sprof_catalog *catalog);

#endif
