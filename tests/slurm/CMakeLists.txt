zeshim_add_test(slurm_tests LABELS slurm SOURCES cluster.cpp slurm_test.cpp
  DEPENDS zeshim_cli client_linked test_kernels)
