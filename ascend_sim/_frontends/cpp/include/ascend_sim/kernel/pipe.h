// TPipe, TQue and TBuf. Their state is the engine's.
#pragma once

#include <tuple>

#include "ascend_sim/kernel/tensors.h"

namespace ascend_sim {

// Classes often hold queues that one launch never uses, so each is made at its first use.
template <typename Handle>
class Lazy {
public:
    template <typename... Args>
    ASCEND_SIM_UNHOOKED const Handle& get(Args... args) const {
        if (!is_made_) {
            handle_ = Handle::make(args...);
            is_made_ = true;
        }
        return handle_;
    }

private:
    mutable Handle handle_{};
    mutable bool is_made_ = false;
};

}  // namespace ascend_sim

ASCEND_SIM_BEGIN_UNHOOKED

namespace AscendC {

// A queue's third argument may point to one. It tells the vendor's compiler what InitBuffer will
// say, and holds settings of the cube unit.
struct TQueConfig {
    bool nd2nz = false;
    bool nz2nd = false;
    bool scmBlockGroup = false;
    uint32_t bufferLen = 0;
    uint32_t bufferNumber = 0;
    uint32_t consumerSize = 0;
    TPosition consumer[8] = {};
    bool enableStaticEvtId = false;
    bool enableLoopQueue = false;
};

using TBufHandle = uint8_t*;

template <TPosition src, TPosition dst, int32_t depth, auto mask = 0>
class TQueBind {
public:
    template <typename T>
    LocalTensor<T> AllocTensor() {
        return LocalTensor<T>(handle().alloc_tensor(ascend_sim::dtype_of<T>), POSITION);
    }

    template <typename T>
    void AllocTensor(LocalTensor<T>& tensor) {
        tensor = AllocTensor<T>();
    }

    template <typename T>
    bool EnQue(const LocalTensor<T>& tensor) {
        handle().enque(tensor);
        return true;
    }

    template <TPosition srcUserPos, TPosition dstUserPos, typename T>
    bool EnQue(const LocalTensor<T>& tensor) {
        handle().enque(tensor, srcUserPos, dstUserPos);
        return true;
    }

    template <typename T = uint8_t>
    LocalTensor<T> DeQue() {
        return LocalTensor<T>(handle().deque(ascend_sim::dtype_of<T>), POSITION);
    }

    template <typename T>
    void DeQue(LocalTensor<T>& tensor) {
        tensor = DeQue<T>();
    }

    template <TPosition srcUserPos, TPosition dstUserPos, typename T>
    LocalTensor<T> DeQue() {
        return LocalTensor<T>(handle().deque(ascend_sim::dtype_of<T>, srcUserPos, dstUserPos),
                              POSITION);
    }

    template <typename T>
    void FreeTensor(const LocalTensor<T>& tensor) {
        handle().free_tensor(tensor);
    }

    void FreeAllEvent() { handle().free_all_event(); }
    bool HasIdleBuffer() { return handle().has_idle_buffer(); }
    bool HasTensorInQue() { return handle().has_tensor_in_que(); }
    bool VacantInQue() { return handle().vacant_in_que(); }
    int32_t GetTensorCountInQue() { return handle().get_tensor_count_in_que(); }

    void InitStartBufHandle(TBufHandle /*first*/, uint8_t num, uint32_t /*len*/) { copies_ = num; }

    template <typename Pool>
    void InitBufHandle(Pool* bufPool, int64_t index, TBufHandle /*first*/, int64_t curPoolAddr,
                       int64_t len) {
        bufPool->handle().place_buffer(handle(), copies_, index, curPoolAddr, len);
    }

    const isa::TQueBind& handle() const { return queue_.get(src, dst, depth); }

private:
    static constexpr TPosition POSITION = src == TPosition::GM ? dst : src;

    ascend_sim::Lazy<isa::TQueBind> queue_;
    uint8_t copies_ = 0;
};

template <TPosition pos, int32_t depth, auto mask = 0>
class TQue : public TQueBind<pos == TPosition::VECIN ? TPosition::GM : pos,
                             pos == TPosition::VECOUT ? TPosition::GM : pos, depth, mask> {};

template <TPosition pos = TPosition::LCM>
class TBuf {
public:
    template <typename T>
    LocalTensor<T> Get() const {
        return LocalTensor<T>(handle().get(ascend_sim::dtype_of<T>), pos);
    }

    template <typename T>
    LocalTensor<T> Get(int64_t len) const {
        return LocalTensor<T>(handle().get(ascend_sim::dtype_of<T>, len), pos);
    }

    template <typename T>
    LocalTensor<T> GetWithOffset(int64_t size, int64_t bufOffset) const {
        return LocalTensor<T>(handle().get_with_offset(size, bufOffset, ascend_sim::dtype_of<T>),
                              pos);
    }

    // A TBuf has a queue's calls too. They give its one buffer, and order nothing.
    template <typename T>
    LocalTensor<T> AllocTensor() const {
        return Get<T>();
    }

    template <typename T>
    LocalTensor<T> DeQue() const {
        return Get<T>();
    }

    template <typename T>
    void EnQue(const LocalTensor<T>& tensor) const {
        handle().enque(tensor);
    }

    template <typename T>
    void FreeTensor(const LocalTensor<T>& tensor) const {
        handle().free_tensor(tensor);
    }

    void InitStartBufHandle(TBufHandle /*first*/, uint8_t num, uint32_t /*len*/) {
        if (num != 1) {
            isa::reject("a TBuf has one buffer");
        }
    }

    template <typename Pool>
    void InitBufHandle(Pool* bufPool, int64_t /*index*/, TBufHandle /*first*/, int64_t curPoolAddr,
                       int64_t len) {
        bufPool->handle().place_buffer(handle(), curPoolAddr, len);
    }

    const isa::TBuf& handle() const { return buffer_.get(pos); }

private:
    ascend_sim::Lazy<isa::TBuf> buffer_;
};

template <TPosition pos, uint32_t bufIDSize = 4>
class TBufPool {
public:
    template <class Pool, class... Shared>
    bool InitBufPool(Pool& bufPool, int64_t len, Shared&... shareBuf) {
        handle().init_buf_pool(bufPool.handle(), len, shareBuf.handle()...);
        return true;
    }

    template <class Queue>
    bool InitBuffer(Queue& que, int64_t num, int64_t len) {
        handle().init_buffer(que.handle(), num, len);
        return true;
    }

    template <TPosition bufPos>
    bool InitBuffer(TBuf<bufPos>& buf, int64_t len) {
        handle().init_buffer(buf.handle(), len);
        return true;
    }

    void Reset() { handle().reset(); }

    const isa::TBufPool& handle() const { return pool_.get(pos, bufIDSize); }

private:
    ascend_sim::Lazy<isa::TBufPool> pool_;
};

class TPipe {
public:
    TPipe() { Init(); }
    TPipe(const TPipe&) = default;
    TPipe& operator=(const TPipe&) = default;

    ~TPipe() {
        if (ascend_sim::registers().pipe == this) {
            Destroy();
        }
    }

    void Init() {
        if (ascend_sim::registers().pipe != this) {
            handle_ = isa::TPipe::make();
            ascend_sim::registers().pipe = this;
        }
    }

    template <class Queue>
    bool InitBuffer(Queue& que, int64_t num, int64_t len) {
        handle_.init_buffer(que.handle(), num, len);
        return true;
    }

    template <TPosition pos>
    bool InitBuffer(TBuf<pos>& buf, int64_t len) {
        handle_.init_buffer(buf.handle(), len);
        return true;
    }

    // Each tuple has a buffer's address and its length.
    template <class Queue, class... Addresses, class... Lengths>
    bool InitBuffer(Queue& que, const std::tuple<Addresses, Lengths>&... places) {
        int64_t index = 0;
        (handle_.place_buffer(que.handle(), sizeof...(places), index++, std::get<0>(places),
                              std::get<1>(places)),
         ...);
        return true;
    }

    template <class Pool, class... Shared>
    bool InitBufPool(Pool& bufPool, int64_t len, Shared&... shareBuf) {
        handle_.init_buf_pool(bufPool.handle(), len, shareBuf.handle()...);
        return true;
    }

    template <HardEvent event>
    TEventID AllocEventID() {
        return static_cast<TEventID>(handle_.alloc_event_id(event));
    }

    template <HardEvent event>
    void ReleaseEventID(int64_t id) {
        handle_.release_event_id(id, event);
    }

    template <HardEvent event>
    TEventID FetchEventID() {
        return FetchEventID(event);
    }

    TEventID FetchEventID(HardEvent event) {
        return static_cast<TEventID>(handle_.fetch_event_id(event));
    }

    void Reset() { handle_.reset(); }

    void Destroy() {
        handle_.destroy();
        ascend_sim::registers().pipe = nullptr;
    }

    const isa::TPipe& handle() const { return handle_; }

private:
    isa::TPipe handle_{};
};

}  // namespace AscendC

ASCEND_SIM_END_UNHOOKED

inline AscendC::TPipe* GetTPipePtr() {
    return static_cast<AscendC::TPipe*>(ascend_sim::registers().pipe);
}

namespace AscendC {
using ::GetTPipePtr;
}
