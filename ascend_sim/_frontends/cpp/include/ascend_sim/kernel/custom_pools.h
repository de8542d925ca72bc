// What a kernel's own class needs in order to divide a pool.
#pragma once

#include "ascend_sim/kernel/pipe.h"

namespace ascend_sim {

template <AscendC::TPosition pos, uint32_t most_buffers>
struct CustomPool {
    AscendC::TBufPool<pos, most_buffers> pool;
    uint8_t buffers = 0;
};

}  // namespace ascend_sim

#define EXTERN_IMPL_BUFPOOL(Class, pos, bufIDSize) \
public: \
    void Init() { custom_pool_.buffers = 0; } \
    void Reset() { \
        custom_pool_.pool.Reset(); \
        Init(); \
    } \
    AscendC::TBufHandle GetBufHandle(uint8_t /*offset*/) { return &custom_pool_.buffers; } \
    uint32_t GetCurAddr() const { return handle().get_cur_addr(); } \
    void SetCurAddr(uint32_t curAddr) { handle().set_cur_addr(curAddr); } \
    uint8_t GetCurBufSize() const { return custom_pool_.buffers; } \
    void SetCurBufSize(uint8_t curBufSize) { custom_pool_.buffers = curBufSize; } \
    const ascend_sim::isa::TBufPool& handle() const { return custom_pool_.pool.handle(); } \
\
private: \
    ascend_sim::CustomPool<pos, bufIDSize> custom_pool_
