/* A libnccl.so.2 with none of NCCL's functions, for TEST_HIDE_NCCL. */
const int nccl_is_hollow = 1;
