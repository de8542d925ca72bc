add_kernel_sources(KERNEL_SRC row_head.cpp COMPUTE_UNITS ascend910b AUTO_SYNC false)
