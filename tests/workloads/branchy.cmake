# Static, so that a trace of it has one module and a short start.
target_link_options(workload_branchy PRIVATE -static)
