// The calls beneath the vendor's logging macros. Errors become the text of a `TilingError`.
#pragma once

#include <cstdint>
#include <vector>

#ifndef DLOG_ERROR
#define DLOG_DEBUG 0
#define DLOG_INFO 1
#define DLOG_WARN 2
#define DLOG_ERROR 3
#endif

extern "C" {
int32_t CheckLogLevel(int32_t moduleId, int32_t logLevel);
void DlogRecord(int32_t moduleId, int32_t level, const char* format, ...);
}

namespace ascend_sim {

void log_values(const std::vector<const char*>& names, const std::vector<const char*>& values);

}  // namespace ascend_sim

#define REPORT_INNER_ERR_MSG(code, ...) DlogRecord(0, DLOG_ERROR, __VA_ARGS__)
// The texts that it registers are those of the codes, which are not shown.
#define REG_FORMAT_ERROR_MSG(text, length) static_assert(true)
#define REPORT_PREDEFINED_ERR_MSG(code, ...) ascend_sim::log_values(__VA_ARGS__)
