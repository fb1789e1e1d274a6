set(common DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/pressure.h)

zeshim_add_spirv(demo_kernels ${common} ${CMAKE_CURRENT_SOURCE_DIR}/workloads.cl SOURCES demo.cl
  OPTIONS -gline-tables-only)
zeshim_add_spirv(test_kernels ${common} SOURCES arguments.cl compiler_crash.cl constants.cl
  folding.cl grid_barrier.cl importer.cl library.cl lockstep.cl mixed.cl pinned.cl placeholder.cl
  private_array.cl private_memory.cl
  recursion.cl shared_state.cl spill_shapes.cl
  sub_groups.cl table.cl too_much_scratch.cl wide_group.cl workloads.cl)
