// The ACL runtime: one device, its memory, streams and events.
//
// Outside a capture, every call is complete when it returns, so there is nothing to wait for.
#pragma once

#include <stdlib.h>
#include <string.h>

#include "ascend_sim/kernel/half.h"
#include "ascend_sim/services.h"
#include "ascend_sim/streams.h"

using aclError = int;
using aclrtContext = void*;
using aclrtStream = void*;
using aclrtEvent = void*;
using aclFloat16 = uint16_t;

constexpr aclError ACL_SUCCESS = 0;
constexpr aclError ACL_ERROR_NONE = 0;
constexpr aclError ACL_ERROR_INVALID_PARAM = 100000;
constexpr aclError ACL_ERROR_RT_INVALID_DEVICEID = 107001;
constexpr aclError ACL_ERROR_BAD_ALLOC = 200000;

constexpr uint32_t ACL_EVENT_SYNC = 1;
constexpr uint32_t ACL_EVENT_CAPTURE_STREAM_PROGRESS = 2;
constexpr uint32_t ACL_EVENT_TIME_LINE = 8;

enum aclrtMemMallocPolicy : uint8_t {
    ACL_MEM_MALLOC_HUGE_FIRST,
    ACL_MEM_MALLOC_HUGE_ONLY,
    ACL_MEM_MALLOC_NORMAL_ONLY,
};

enum aclrtMemcpyKind : uint8_t {
    ACL_MEMCPY_HOST_TO_HOST,
    ACL_MEMCPY_HOST_TO_DEVICE,
    ACL_MEMCPY_DEVICE_TO_HOST,
    ACL_MEMCPY_DEVICE_TO_DEVICE,
    ACL_MEMCPY_DEFAULT,
};

enum aclrtRunMode : uint8_t { ACL_DEVICE, ACL_HOST };

enum aclrtDevAttr : uint8_t {
    ACL_DEV_ATTR_AICORE_CORE_NUM = 101,
    ACL_DEV_ATTR_VECTOR_CORE_NUM = 201,
};

enum aclDataType : int8_t {
    ACL_DT_UNDEFINED = -1,
    ACL_FLOAT,
    ACL_FLOAT16,
    ACL_INT8,
    ACL_INT32,
    ACL_UINT8,
    ACL_INT16 = 6,
    ACL_UINT16,
    ACL_UINT32,
    ACL_INT64,
    ACL_UINT64,
    ACL_DOUBLE,
    ACL_BOOL,
    ACL_BF16 = 27,
};

namespace ascend_sim {

inline aclError status_of(bool is_right) {
    return is_right ? ACL_SUCCESS : ACL_ERROR_INVALID_PARAM;
}

inline aclError check_device(int32_t device) {
    return device == 0 ? ACL_SUCCESS : ACL_ERROR_RT_INVALID_DEVICEID;
}

template <typename T, typename U>
aclError answer(T* place, U value) {
    if (place != nullptr) {
        *place = value;
    }
    return status_of(place != nullptr);
}

inline aclError make_handle(void** handle) { return answer(handle, new Handle()); }

inline aclError drop_handle(void* handle) {
    delete handle_of(handle);
    return status_of(handle != nullptr);
}

// A call that is captured has yet to fail.
template <typename Call>
aclError submit_call(void* stream, const char* name, Call call) {
    if (stream == nullptr || !handle_of(stream)->is_capturing()) {
        return call();
    }
    submit(stream, {name, call});
    return ACL_SUCCESS;
}

}  // namespace ascend_sim

inline aclError aclInit(const char* /*configPath*/) { return ACL_SUCCESS; }
inline aclError aclFinalize() { return ACL_SUCCESS; }

// A launch's faults are findings, so none is left over for this to return.
enum aclrtLastErrLevel : uint8_t { ACL_RT_THREAD_LEVEL };
inline aclError aclrtGetLastError(aclrtLastErrLevel /*level*/) { return ACL_SUCCESS; }
inline const char* aclGetRecentErrMsg() { return ascend_sim::services().recent_error(); }

inline aclError aclrtSetDevice(int32_t deviceId) { return ascend_sim::check_device(deviceId); }
inline aclError aclrtResetDevice(int32_t deviceId) { return ascend_sim::check_device(deviceId); }
inline aclError aclrtResetDeviceForce(int32_t deviceId) { return aclrtResetDevice(deviceId); }
inline aclError aclrtGetDevice(int32_t* deviceId) { return ascend_sim::answer(deviceId, 0); }
inline aclError aclrtGetDeviceCount(uint32_t* count) { return ascend_sim::answer(count, 1); }
inline aclError aclrtGetRunMode(aclrtRunMode* mode) { return ascend_sim::answer(mode, ACL_HOST); }
inline const char* aclrtGetSocName() { return ASCEND_SIM_SOC_NAME; }

inline aclError aclrtGetDeviceInfo(uint32_t /*deviceId*/, aclrtDevAttr attr, int64_t* value) {
    return ascend_sim::answer(
        value, attr == ACL_DEV_ATTR_VECTOR_CORE_NUM ? ASCEND_SIM_CORES : ASCEND_SIM_CUBE_CORES);
}

inline aclError aclrtCreateContext(aclrtContext* context, int32_t deviceId) {
    return deviceId == 0 ? ascend_sim::make_handle(context) : ACL_ERROR_RT_INVALID_DEVICEID;
}

inline aclError aclrtDestroyContext(aclrtContext context) {
    return ascend_sim::drop_handle(context);
}
inline aclError aclrtSetCurrentContext(aclrtContext context) {
    return ascend_sim::status_of(context != nullptr);
}
inline aclError aclrtCreateStream(aclrtStream* stream) { return ascend_sim::make_handle(stream); }
inline aclError aclrtDestroyStream(aclrtStream stream) { return ascend_sim::drop_handle(stream); }
inline aclError aclrtCreateEvent(aclrtEvent* event) { return ascend_sim::make_handle(event); }
inline aclError aclrtCreateEventWithFlag(aclrtEvent* event, uint32_t /*flag*/) {
    return aclrtCreateEvent(event);
}
inline aclError aclrtCreateEventExWithFlag(aclrtEvent* event, uint32_t flag) {
    return aclrtCreateEventWithFlag(event, flag);
}
inline aclError aclrtDestroyEvent(aclrtEvent event) { return ascend_sim::drop_handle(event); }

inline aclError aclrtSynchronizeDevice() { return ACL_SUCCESS; }
inline aclError aclrtSynchronizeStream(aclrtStream /*stream*/) { return ACL_SUCCESS; }
inline aclError aclrtSynchronizeStreamWithTimeout(aclrtStream stream, int32_t /*timeout*/) {
    return aclrtSynchronizeStream(stream);
}
inline aclError aclrtSynchronizeEvent(aclrtEvent event) {
    return ascend_sim::status_of(event != nullptr);
}

// A stream joins a capture by waiting for an event of it.
inline aclError aclrtStreamWaitEvent(aclrtStream stream, aclrtEvent event) {
    if (stream != nullptr && event != nullptr && ascend_sim::handle_of(event)->is_capturing()) {
        ascend_sim::handle_of(stream)->capture = ascend_sim::handle_of(event)->capture;
    }
    return aclrtSynchronizeEvent(event);
}

// Events measure the estimated time of the launches between them.
inline aclError aclrtRecordEvent(aclrtEvent event, aclrtStream stream) {
    if (event == nullptr) {
        return ACL_ERROR_INVALID_PARAM;
    }
    *ascend_sim::handle_of(event) = {
        ascend_sim::services().elapsed_us(),
        stream != nullptr ? ascend_sim::handle_of(stream)->capture : nullptr};
    return ACL_SUCCESS;
}

inline aclError aclrtEventElapsedTime(float* milliseconds, aclrtEvent start, aclrtEvent end) {
    if (start == nullptr || end == nullptr) {
        return ACL_ERROR_INVALID_PARAM;
    }
    const double microseconds =
        ascend_sim::handle_of(end)->moment - ascend_sim::handle_of(start)->moment;
    return ascend_sim::answer(milliseconds, static_cast<float>(microseconds / 1000));
}

inline aclError aclrtMalloc(void** devPtr, size_t size, aclrtMemMallocPolicy /*policy*/) {
    if (devPtr == nullptr || size == 0) {
        return ACL_ERROR_INVALID_PARAM;
    }
    *devPtr = ascend_sim::services().allocate(size, false);
    return *devPtr != nullptr ? ACL_SUCCESS : ACL_ERROR_BAD_ALLOC;
}

inline aclError aclrtFree(void* devPtr) {
    return ascend_sim::status_of(devPtr != nullptr && ascend_sim::services().release(devPtr));
}

inline aclError aclrtMallocHost(void** hostPtr, size_t size) {
    return size == 0 ? ACL_ERROR_INVALID_PARAM : ascend_sim::answer(hostPtr, calloc(size, 1));
}

inline aclError aclrtFreeHost(void* hostPtr) {
    free(hostPtr);
    return ACL_SUCCESS;
}

inline aclError aclrtMemcpy(void* dst, size_t destMax, const void* src, size_t count,
                            aclrtMemcpyKind kind) {
    if (count == 0) {
        return ACL_SUCCESS;
    }
    const bool to_device = kind == ACL_MEMCPY_HOST_TO_DEVICE || kind == ACL_MEMCPY_DEVICE_TO_DEVICE;
    const bool from_device =
        kind == ACL_MEMCPY_DEVICE_TO_HOST || kind == ACL_MEMCPY_DEVICE_TO_DEVICE;
    if (count > destMax || dst == nullptr || src == nullptr ||
        (to_device && !ascend_sim::services().holds(dst, count)) ||
        (from_device && !ascend_sim::services().holds(src, count))) {
        return ACL_ERROR_INVALID_PARAM;
    }
    memmove(dst, src, count);
    ascend_sim::services().fill(dst, src, count);
    return ACL_SUCCESS;
}

inline aclError aclrtMemcpyAsync(void* dst, size_t destMax, const void* src, size_t count,
                                 aclrtMemcpyKind kind, aclrtStream stream) {
    return ascend_sim::submit_call(stream, "aclrtMemcpyAsync",
                                   [=] { return aclrtMemcpy(dst, destMax, src, count, kind); });
}

inline aclError aclrtMemset(void* devPtr, size_t maxCount, int32_t value, size_t count) {
    if (count > maxCount || devPtr == nullptr ||
        (ascend_sim::services().is_device(devPtr) &&
         !ascend_sim::services().holds(devPtr, count))) {
        return ACL_ERROR_INVALID_PARAM;
    }
    memset(devPtr, value, count);
    ascend_sim::services().fill(devPtr, nullptr, count);
    return ACL_SUCCESS;
}

inline aclError aclrtMemsetAsync(void* devPtr, size_t maxCount, int32_t value, size_t count,
                                 aclrtStream stream) {
    return ascend_sim::submit_call(stream, "aclrtMemsetAsync",
                                   [=] { return aclrtMemset(devPtr, maxCount, value, count); });
}

inline float aclFloat16ToFloat(aclFloat16 value) { return __builtin_bit_cast(half, value); }
inline aclFloat16 aclFloatToFloat16(float value) {
    return __builtin_bit_cast(aclFloat16, half(value));
}

#include "acl/acl_capture.h"
