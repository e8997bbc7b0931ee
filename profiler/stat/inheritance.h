/* Each run's command must start as the first did, although sprof has since changed its own state.
 */
#ifndef SPROF_PROFILER_STAT_INHERITANCE_H
#define SPROF_PROFILER_STAT_INHERITANCE_H

#include <stdbool.h>

/* Every later child gets the signal settings and the limit on descriptors that hold now. False
 * when memory runs out. */
bool freeze_inheritance(void);

#endif
