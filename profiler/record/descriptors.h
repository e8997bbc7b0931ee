#ifndef SPROF_PROFILER_RECORD_DESCRIPTORS_H
#define SPROF_PROFILER_RECORD_DESCRIPTORS_H

/* Keeps the recording off a closed standard error, where messages would land in it. The command
 * still finds these descriptors closed. */
void occupy_standard_descriptors(void);

#endif
