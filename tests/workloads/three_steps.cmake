sprof_add_workload(three_steps_slower ${source} -DSECOND_MS=78)
