sprof_add_workload(waits_with_frame_pointers workloads/waits.c -fno-omit-frame-pointer)
