// Streams and events. Work on a stream is done at once, unless a capture keeps it for later.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace ascend_sim {

struct Task {
    std::string name;
    std::function<void()> run;
};

// The tasks are in the order of their calls, which respects every wait between the streams.
struct Capture {
    std::vector<Task> tasks;
    bool is_open = true;
};

// A context, a stream or an event.
struct Handle {
    double moment = 0;                 // The estimated time that an event has recorded.
    std::shared_ptr<Capture> capture;  // The last that it took part in.

    bool is_capturing() const { return capture && capture->is_open; }
};

inline Handle* handle_of(void* pointer) { return static_cast<Handle*>(pointer); }

inline void submit(void* stream, Task task) {
    if (stream != nullptr && handle_of(stream)->is_capturing()) {
        handle_of(stream)->capture->tasks.push_back(std::move(task));
    } else {
        task.run();
    }
}

}  // namespace ascend_sim
