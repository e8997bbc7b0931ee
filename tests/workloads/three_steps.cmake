# Identical functions must stay apart.
target_compile_options(workload_three_steps PRIVATE $<$<C_COMPILER_ID:GNU>:-fno-ipa-icf>)
sprof_add_workload(three_steps_slower ${source} -DSECOND_MS=78 $<$<C_COMPILER_ID:GNU>:-fno-ipa-icf>)
