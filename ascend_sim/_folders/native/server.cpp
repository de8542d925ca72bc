// Reads requests from a socket, and answers each with a line of JSON. `host.py` writes them.

#include "server.h"

#include <signal.h>
#include <sys/time.h>
#include <ucontext.h>
#include <unistd.h>
#include <unwind.h>

#include <deque>

extern "C" char __ehdr_start;

namespace ascend_sim {
namespace {

enum class Verb : int64_t { DESCRIBE, INFER_TYPES, INFER_SHAPES, TILE };
enum class Attribute : int64_t { ABSENT, BYTES, LIST, LISTS };

constexpr size_t TILING_DATA_BYTES = 256 << 10;
constexpr time_t MAX_SECONDS = 10;

// A socket. It is a fixed one, as host code may be stopped before `main` starts.
constexpr int CHANNEL = 0;

class Request {
public:
    explicit Request(FILE* stream) : stream_(stream) {}

    int64_t number() {
        int64_t value = 0;
        read(&value, sizeof(value));
        return value;
    }

    // The bytes end in a zero, and last as long as the request.
    const char* bytes() {
        const int64_t size = number();
        auto& words = kept_.emplace_back(size / 8 + 1);
        read(words.data(), size);
        return reinterpret_cast<const char*>(words.data());
    }

    Chip chip() {
        return {number(), number(), number(), number(), number(), number(),
                number(), number(), number(), bytes(),  bytes()};
    }

    void fill(Side& side) {
        for (int64_t left = number(); left > 0; --left) {
            const int64_t count = number();
            side.declared.emplace_back(side.tensors.size(), count);
            for (int64_t item = 0; item < count; ++item) {
                side.tensors.push_back(tensor());
            }
        }
    }

    const void* attribute() {
        const auto kind = static_cast<Attribute>(number());
        if (kind == Attribute::ABSENT || kind == Attribute::BYTES) {
            return kind == Attribute::BYTES ? bytes() : nullptr;
        }
        const int64_t count = number();
        if (kind == Attribute::LIST) {
            return &lists_.emplace_back(1, gert::ContinuousVector(bytes(), count))[0];
        }
        std::vector<gert::ContinuousVector> inner;
        for (int64_t item = 0; item < count; ++item) {
            inner.push_back(*static_cast<const gert::ContinuousVector*>(attribute()));
        }
        const void* items = lists_.emplace_back(inner).data();
        return &lists_.emplace_back(1, gert::ContinuousVector(items, count))[0];
    }

private:
    void read(void* target, size_t size) {
        if (fread(target, 1, size, stream_) != size) {
            _exit(0);  // Python has let go of the operator.
        }
    }

    gert::Tensor tensor() {
        gert::Tensor made;
        made.SetDataType(static_cast<ge::DataType>(number()));
        made.SetStorageFormat(static_cast<ge::Format>(number()));
        for (int64_t rank = number(); rank > 0; --rank) {
            made.MutableOriginShape().AppendDim(number());
        }
        made.MutableStorageShape() = made.GetOriginShape();
        made.SetAddr(number() != 0 ? bytes() : nullptr);
        return made;
    }

    FILE* stream_;
    std::deque<std::vector<int64_t>> kept_;
    std::deque<std::vector<gert::ContinuousVector>> lists_;
};

std::string inferred(const Node& node) {
    std::vector<std::string> outputs;
    for (const gert::Tensor& tensor : node.outputs.tensors) {
        const gert::Shape& shape = tensor.GetOriginShape();
        const size_t rank = std::min(shape.GetDimNum(), gert::Shape::kMaxDimNum);
        outputs.push_back(json_list(
            {json(tensor.GetDataType()), json(std::vector<int64_t>(&shape[0], &shape[0] + rank))}));
    }
    return json_list(outputs);
}

std::string hexadecimal(const gert::TilingData& data) {
    std::string digits;
    for (size_t index = 0; index < std::min(data.GetDataSize(), data.GetCapacity()); ++index) {
        digits += "0123456789abcdef"[data.bytes[index] >> 4];
        digits += "0123456789abcdef"[data.bytes[index] & 15];
    }
    return digits;
}

ge::graphStatus tile(const Functions& functions, Node& node, Members& answer) {
    const std::unique_ptr<void, void (*)(void*)> compile_info(
        functions.tiling_parse != nullptr ? functions.make_compile_info() : nullptr,
        functions.free_compile_info);
    node.compile_info = compile_info.get();
    node.data.bytes.resize(TILING_DATA_BYTES);
    optiling::TilingDef::last_saved = "";
    gert::TilingParseContext parsing(node);
    gert::TilingContext context(node);
    ge::graphStatus status =
        functions.tiling_parse != nullptr ? functions.tiling_parse(&parsing) : ge::GRAPH_SUCCESS;
    status = status == ge::GRAPH_SUCCESS ? functions.tiling(&context) : status;
    answer = {
        {"key", json(node.key)},
        {"key_arguments", json(notes().key_arguments)},
        {"selected_keys", json(notes().selected_keys)},
        {"blocks", json(node.blocks)},
        {"workspaces", json(std::vector(node.workspaces, node.workspaces + node.workspace_count))},
        {"needs_clearing", json(node.needs_clearing)},
        {"local_memory_bytes", json(node.local_memory_bytes)},
        {"data", json(hexadecimal(node.data))},
        {"struct", json(node.data_type)},
        {"class", json(optiling::TilingDef::last_saved)},
    };
    return status;
}

std::string answer_to(Verb verb, Request& request) {
    Node node;
    node.type = request.bytes();
    current_platform.chip = request.chip();
    request.fill(node.inputs);
    request.fill(node.outputs);
    for (int64_t left = request.number(); left > 0; --left) {
        node.attrs.values.push_back(request.attribute());
    }
    notes().errors.clear();
    notes().key_arguments.clear();
    const Functions& functions = functions_of(node.type.c_str());
    gert::InferDataTypeContext types(node);
    gert::InferShapeContext shapes(node);
    Members answer;
    const ge::graphStatus status = verb == Verb::INFER_TYPES    ? functions.infer_data_type(&types)
                                   : verb == Verb::INFER_SHAPES ? functions.infer_shape(&shapes)
                                                                : tile(functions, node, answer);
    answer["ok"] = json(status == ge::GRAPH_SUCCESS);
    answer["outputs"] = inferred(node);
    answer["errors"] = json(notes().errors);
    return json_object(answer);
}

void send(const std::string& answer) {
    fflush(nullptr);
    std::cout.flush();
    dprintf(CHANNEL, "%s\n", answer.c_str());
}

void report_signal(int signal) {
    static int frames_left = 64;
    dprintf(CHANNEL, R"({"signal": %d, "stack": [0)", signal);
    _Unwind_Backtrace(
        [](_Unwind_Context* frame, void* /*data*/) {
            int is_exact = 0;
            const uintptr_t counter = _Unwind_GetIPInfo(frame, &is_exact);
            const auto start = reinterpret_cast<uintptr_t>(&__ehdr_start);
            dprintf(CHANNEL, ", %ld", static_cast<long>(counter - start) - (is_exact != 0 ? 0 : 1));
            return --frames_left > 0 ? _URC_NO_REASON : _URC_END_OF_STACK;
        },
        nullptr);
    dprintf(CHANNEL, "]}\n");
    _exit(1);
}

void catch_signals() {
    static char spare_stack[256 << 10];
    const stack_t stack{spare_stack, 0, sizeof(spare_stack)};
    sigaltstack(&stack, nullptr);
    struct sigaction handler{};
    handler.sa_handler = report_signal;
    handler.sa_flags = SA_ONSTACK | SA_RESETHAND;
    for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT, SIGPROF}) {
        sigaction(signal, &handler, nullptr);
    }
}

}  // namespace
}  // namespace ascend_sim

// What the linker puts in place of other chips' functions and virtual tables.
extern "C" {

void ascend_sim_left_out() {
    dprintf(ascend_sim::CHANNEL, "{\"needs_other_chips\": true}\n");
    _exit(0);
}

auto ascend_sim_left_out_table = [] {
    std::array<void (*)(), 256> table{};
    for (auto& entry : table) {
        entry = ascend_sim_left_out;
    }
    return table;
}();
}

int main() {
    using namespace ascend_sim;
    FILE* stream = fdopen(CHANNEL, "rb");
    catch_signals();
    const std::string description = describe();
    while (true) {
        Request request(stream);
        const auto verb = static_cast<Verb>(request.number());
        const itimerval limit{{0, 0}, {MAX_SECONDS, 0}};
        setitimer(ITIMER_PROF, &limit, nullptr);
        send(verb == Verb::DESCRIBE ? description : answer_to(verb, request));
    }
}
