/* perf report's --sort, in the terms of --by. */
#ifndef SPROF_PROFILER_PERF_SORT_H
#define SPROF_PROFILER_PERF_SORT_H

/* Sets `by` to the view with the rows that the keys ask for. Returns KEEP_GOING or an exit status.
 */
int take_sort_keys(const char *keys, const char **by);

#endif
