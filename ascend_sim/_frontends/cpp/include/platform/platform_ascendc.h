// What host code can ask about the chip. The answers come from its card.
#pragma once

#include <cstdint>
#include <string>

enum class NpuArch : uint32_t {
    DAV_1001 = 1001,
    DAV_2002 = 2002,
    DAV_2102 = 2102,
    DAV_2201 = 2201,
    DAV_3002 = 3002,
    DAV_3003 = 3003,
    DAV_3004 = 3004,
    DAV_3102 = 3102,
    DAV_3113 = 3113,
    DAV_3510 = 3510,
    DAV_5102 = 5102,
    DAV_RESV = 0xFFFF,
};

namespace platform_ascendc {

enum class SocVersion : uint8_t {
    ASCEND910,
    ASCEND910B,
    ASCEND310P,
    ASCEND310B,
    ASCEND950,
    ASCEND910_55,
    AS31XM1,
    ASCEND031,
    ASCEND035,
    ASCEND310,
    ASCEND610,
    ASCEND610Lite,
    ASCEND910_93,
    BS9SX1A,
    BS9SX2A,
    HI3796CV300CS,
    HI3796CV300ES,
    MC61AM21A,
    MC62,
    MC62CM12A,
    SD3403,
    KIRINX90,
    KIRIN9030,
    ASCEND350,
    RESERVED_VERSION,
    ASCEND910_95 = ASCEND950,
};

enum class CoreMemType : uint8_t { L0_A, L0_B, L0_C, L1, L2, UB, HBM, FB, BT, RESERVED };

enum class ReservedSize : uint8_t { RESERVED_SIZE_8K, RESERVED_SIZE_16K, RESERVED_SIZE_32K };

}  // namespace platform_ascendc

namespace ascend_sim {

// `chips.py` gives these figures in this order.
struct Chip {
    int64_t npu_arch;
    int64_t soc_version;
    int64_t cores;
    int64_t cube_cores;
    int64_t ub_bytes;
    int64_t l2_bytes;
    int64_t system_workspace_bytes;
    int64_t hbm_bytes_per_cycle;
    int64_t l2_bytes_per_cycle;
    const char* name;
    const char* short_name;
};

}  // namespace ascend_sim

namespace fe {

using LocalMemType = platform_ascendc::CoreMemType;

class PlatFormInfos {
public:
    explicit PlatFormInfos(const ascend_sim::Chip& figures) : chip(figures) {}

    uint32_t GetCoreNum() const { return chip.cores; }

    uint32_t GetCoreNumByType(const std::string& type) const {
        return type == "VectorCore" ? chip.cores : chip.cube_cores;
    }

    // The cube unit is not modelled. Its buffers have A2's sizes, for code that asks in passing.
    void GetLocalMemSize(LocalMemType type, uint64_t& size) const {
        const int64_t sizes[] = {
            64 << 10,      64 << 10,          128 << 10, 512 << 10, chip.l2_bytes,
            chip.ub_bytes, int64_t{64} << 30, 2 << 10,   1 << 10,   0};
        size = sizes[static_cast<int>(type)];
    }

    bool GetPlatformRes(const std::string& label, const std::string& key,
                        std::string& value) const {
        const std::string known[][2] = {
            {"version.SoC_version", chip.name},
            {"version.Short_SoC_version", chip.short_name},
            {"version.NpuArch", std::to_string(chip.npu_arch)},
            {"SoCInfo.ai_core_cnt", std::to_string(chip.cube_cores)},
            {"SoCInfo.vector_core_cnt", std::to_string(chip.cores)},
            {"SoCInfo.l2_size", std::to_string(chip.l2_bytes)},
            {"AICoreSpec.ub_size", std::to_string(chip.ub_bytes)},
            {"AICoreSpec.ubblock_size", "32"},
        };
        const std::string wanted = label + "." + key;
        for (const auto& [name, setting] : known) {
            if (name == wanted) {
                value = setting;
                return true;
            }
        }
        return false;
    }

    bool GetPlatformResWithLock(const std::string& label, const std::string& key,
                                std::string& value) const {
        return GetPlatformRes(label, key, value);
    }

    ascend_sim::Chip chip;
};

}  // namespace fe

namespace ascend_sim {

#ifdef ASCEND_SIM_CHIP
inline fe::PlatFormInfos current_platform{{ASCEND_SIM_CHIP}};
#else
// An operator's host code is built once, and is told the chip with each call.
inline fe::PlatFormInfos current_platform{{}};
#endif

}  // namespace ascend_sim

namespace fe {

struct PlatformInfo {
    struct {
        std::string short_soc_version;
    } str_info;
    struct {
        uint32_t ai_core_cnt = 0;
        uint32_t vector_core_cnt = 0;
        uint64_t l2_size = 0;
    } soc_info;
    struct {
        uint64_t ub_size = 0;
    } ai_core_spec;
};

struct OptionalInfo {
    std::string soc_version;
};

// The older way to ask, which inference functions use.
class PlatformInfoManager {
public:
    static PlatformInfoManager& Instance() {
        static PlatformInfoManager instance;
        return instance;
    }

    uint32_t GetPlatformInfoWithOutSocVersion(PlatformInfo& info, OptionalInfo& optional) const {
        const ascend_sim::Chip& chip = ascend_sim::current_platform.chip;
        info.str_info.short_soc_version = chip.short_name;
        info.soc_info.ai_core_cnt = chip.cube_cores;
        info.soc_info.vector_core_cnt = chip.cores;
        info.soc_info.l2_size = chip.l2_bytes;
        info.ai_core_spec.ub_size = chip.ub_bytes;
        optional.soc_version = chip.name;
        return 0;
    }
};

}  // namespace fe

namespace platform_ascendc {

class PlatformAscendC {
public:
    explicit PlatformAscendC(fe::PlatFormInfos* platformInfo) : info_(platformInfo) {}

    uint32_t GetCoreNum() const { return info_->chip.cores; }
    uint32_t GetCoreNumAiv() const { return info_->chip.cores; }
    uint32_t GetCoreNumAic() const { return info_->chip.cube_cores; }
    uint32_t GetCoreNumVector() const {
        return GetCurNpuArch() == NpuArch::DAV_2002 ? info_->chip.cores - 1 : 0;
    }
    uint32_t GetLibApiWorkSpaceSize() const { return info_->chip.system_workspace_bytes; }
    uint32_t GetVecRegLen() const { return 256; }
    NpuArch GetCurNpuArch() const { return static_cast<NpuArch>(info_->chip.npu_arch); }
    SocVersion GetSocVersion() const { return static_cast<SocVersion>(info_->chip.soc_version); }

    void GetCoreMemSize(CoreMemType memType, uint64_t& size) const {
        info_->GetLocalMemSize(memType, size);
        size -= memType == CoreMemType::UB ? reserved_bytes_ : 0;
    }

    void GetCoreMemBw(CoreMemType memType, uint64_t& bwSize) const {
        bwSize = memType == CoreMemType::HBM  ? info_->chip.hbm_bytes_per_cycle
                 : memType == CoreMemType::L2 ? info_->chip.l2_bytes_per_cycle
                                              : 0;
    }

    void ReserveLocalMemory(ReservedSize size) {
        reserved_bytes_ = 8192U << static_cast<int>(size);
    }

    uint32_t CalcTschNumBlocks(uint32_t sliceNum, uint32_t aicCoreNum, uint32_t aivCoreNum) const {
        const uint32_t ratio =
            aicCoreNum == 0 || aicCoreNum > aivCoreNum ? 1 : aivCoreNum / aicCoreNum;
        return (sliceNum + ratio - 1) / ratio;
    }

    uint32_t CalcTschBlockDim(uint32_t sliceNum, uint32_t aicCoreNum, uint32_t aivCoreNum) const {
        return CalcTschNumBlocks(sliceNum, aicCoreNum, aivCoreNum);
    }

private:
    fe::PlatFormInfos* info_;
    uint32_t reserved_bytes_ = 0;
};

class PlatformAscendCManager {
public:
    // The chip is the device's, whichever one is named.
    static PlatformAscendC* GetInstance(const char* /*customSocVersion*/ = nullptr) {
        static thread_local PlatformAscendC instance(&ascend_sim::current_platform);
        return &instance;
    }
};

}  // namespace platform_ascendc
