// The keywords that the vendor's compiler adds to C++.
//
// `__global__` is no macro: the loader finds kernels by it. Address spaces need no qualifier here,
// because a pointer's value says which memory it is in.
#pragma once

#define __aicore__
#define __host__
#define __host_aicore__
#define __vector__
#define __cube__
#define __mix__(cube_cores, vector_cores)
#define __schedmode__(mode)
#define __gm__
#define __local_mem__
#if __NPU_ARCH__ != 3510
// On 950 this also declares the arrays that threads share, so there the loader deals with it.
#define __ubuf__
#endif
#define __cbuf__
#define __ca__
#define __cb__
#define __cc__
#define __in_pipe__(...)
#define __out_pipe__(...)
#define __inout_pipe__(...)
#define __sync_alias__
#define __sync_noalias__
#define __forceinline__ inline
#define __BLOCK_LOCAL__ thread_local

#define GM_ADDR uint8_t*

#ifndef likely
#define likely(condition) __builtin_expect(!!(condition), 1)
#endif
#ifndef unlikely
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#endif
