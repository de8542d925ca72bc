// Capturing the work of streams, to run it again later. This is the last part of acl.h.
#pragma once

#include <stdio.h>

using aclmdlRI = void*;

enum aclmdlRICaptureMode : uint8_t {
    ACL_MODEL_RI_CAPTURE_MODE_GLOBAL,
    ACL_MODEL_RI_CAPTURE_MODE_THREAD_LOCAL,
    ACL_MODEL_RI_CAPTURE_MODE_RELAXED,
};

inline aclError aclmdlRICaptureBegin(aclrtStream stream, aclmdlRICaptureMode /*mode*/) {
    if (stream == nullptr || ascend_sim::handle_of(stream)->is_capturing()) {
        return ACL_ERROR_INVALID_PARAM;
    }
    ascend_sim::handle_of(stream)->capture = std::make_shared<ascend_sim::Capture>();
    return ACL_SUCCESS;
}

inline aclError aclmdlRICaptureEnd(aclrtStream stream, aclmdlRI* modelRI) {
    if (stream == nullptr || modelRI == nullptr || !ascend_sim::handle_of(stream)->is_capturing()) {
        return ACL_ERROR_INVALID_PARAM;
    }
    ascend_sim::handle_of(stream)->capture->is_open = false;
    *modelRI = new ascend_sim::Handle(*ascend_sim::handle_of(stream));
    return ACL_SUCCESS;
}

inline aclError aclmdlRIExecuteAsync(aclmdlRI modelRI, aclrtStream stream) {
    if (modelRI == nullptr) {
        return ACL_ERROR_INVALID_PARAM;
    }
    for (const ascend_sim::Task& task : ascend_sim::handle_of(modelRI)->capture->tasks) {
        ascend_sim::submit(stream, task);
    }
    return ACL_SUCCESS;
}

inline aclError aclmdlRIExecute(aclmdlRI modelRI, int32_t /*timeout*/) {
    return aclmdlRIExecuteAsync(modelRI, nullptr);
}

inline aclError aclmdlRIDestroy(aclmdlRI modelRI) { return ascend_sim::drop_handle(modelRI); }

// Writes the tasks in their order, as a trace.
inline aclError aclmdlRIDebugJsonPrint(aclmdlRI modelRI, const char* path, uint32_t /*flags*/) {
    FILE* file = modelRI != nullptr && path != nullptr ? fopen(path, "w") : nullptr;
    if (file == nullptr) {
        return ACL_ERROR_INVALID_PARAM;
    }
    int turn = 0;
    fputs("[", file);
    for (const ascend_sim::Task& task : ascend_sim::handle_of(modelRI)->capture->tasks) {
        fputs(turn == 0 ? "\n{\"name\": \"" : ",\n{\"name\": \"", file);
        for (const char letter : task.name) {
            fprintf(file, letter == '"' || letter == '\\' ? "\\%c" : "%c", letter);
        }
        fprintf(file, R"(", "ph": "X", "pid": 0, "tid": 0, "ts": %d, "dur": 1})", turn++);
    }
    fputs("\n]\n", file);
    return ascend_sim::status_of(fclose(file) == 0);
}
