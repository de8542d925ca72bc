// JSON, the log, and the tiling keys of template kernels.

#include <cmath>
#include <cstdarg>

#include "server.h"

namespace ascend_sim {

std::string json_text(const std::string& text) {
    std::string quoted = "\"";
    for (const char character : text) {
        if (character == '"' || character == '\\') {
            quoted += '\\';
        }
        quoted += static_cast<unsigned char>(character) < ' ' ? ' ' : character;
    }
    return quoted + '"';
}

std::string json_real(double value) {
    if (!std::isfinite(value)) {
        return std::isnan(value) ? "NaN" : value > 0 ? "Infinity" : "-Infinity";
    }
    char text[32];
    snprintf(text, sizeof(text), "%.17e", value);
    return text;
}

std::string json_list(const std::vector<std::string>& items) {
    std::string joined;
    for (const std::string& item : items) {
        joined += (joined.empty() ? "" : ",") + item;
    }
    return "[" + joined + "]";
}

std::string json_object(const Members& members) {
    std::string joined;
    for (const auto& [key, value] : members) {
        joined += (joined.empty() ? "" : ",") + json_text(key) + ":" + value;
    }
    return "{" + joined + "}";
}

Notes& notes() {
    static Notes kept;
    return kept;
}

void log_values(const std::vector<const char*>& names, const std::vector<const char*>& values) {
    if (!notes().errors.empty()) {
        return;  // The macros that call this have just logged the same in a sentence.
    }
    std::string text;
    for (size_t index = 0; index < std::min(names.size(), values.size()); ++index) {
        text += std::string(index == 0 ? "" : ", ") + names[index] + " is " + values[index];
    }
    notes().errors.push_back(text);
}

namespace {

constexpr size_t MAX_LISTED_KEYS = 1024;

const KeyParameter& narrowed(const KeyParameter& declared, const KeyParameters& selection) {
    const auto is_same = [&](const KeyParameter& each) {
        return strcmp(each.name, declared.name) == 0;
    };
    const auto found = std::find_if(selection.begin(), selection.end(), is_same);
    return found != selection.end() ? *found : declared;
}

const std::vector<KeyParameters>& parsed(const Selections& selections) {
    static std::map<const Selections*, std::vector<KeyParameters>> known;
    const auto [place, is_new] = known.try_emplace(&selections);
    for (const auto& selection : is_new ? selections : Selections()) {
        KeyParameters& parameters = place->second.emplace_back();
        for (const auto& words : selection) {
            const KeyWord* word = words.begin();
            KeyParameter& parameter = parameters.emplace_back(word[0].name, word[1].value != 0, 0);
            std::for_each(word + 2, words.end(), [&](KeyWord each) { parameter.add(each.value); });
        }
    }
    return place->second;
}

// Keys with a free parameter are left out, as they follow the tensors.
void list_keys(const KeyParameters& declared, const KeyParameters& selection, size_t index,
               int shift, uint64_t key) {
    if (index == declared.size()) {
        notes().selected_keys.insert(key);
        return;
    }
    const KeyParameter& choices = narrowed(declared[index], selection);
    for (uint64_t position = 0; position < choices.count() && !choices.is_free(); ++position) {
        if (notes().selected_keys.size() < MAX_LISTED_KEYS) {
            const uint64_t code = declared[index].encoded(choices.choice(position));
            list_keys(declared, selection, index + 1, shift + declared[index].bits,
                      key | code << shift);
        }
    }
}

}  // namespace

uint64_t encode_key(const KeyParameters& declared, const Selections& selections,
                    const std::vector<uint64_t>& arguments) {
    const std::vector<KeyParameters>& selected = parsed(selections);
    const auto allows = [&](const KeyParameters& selection) {
        for (size_t index = 0; index < declared.size(); ++index) {
            if (!narrowed(declared[index], selection).allows(arguments[index])) {
                return false;
            }
        }
        return true;
    };
    if (arguments.size() != declared.size() ||
        std::none_of(selected.begin(), selected.end(), allows)) {
        notes().errors.push_back("ASCENDC_TPL_SEL has no template arguments " + json(arguments));
        return ~uint64_t{0};
    }
    if (notes().selected_keys.empty()) {
        for (const KeyParameters& selection : selected) {
            list_keys(declared, selection, 0, 0, 0);
        }
    }
    uint64_t key = 0;
    int shift = 0;
    notes().key_arguments.clear();
    for (size_t index = 0; index < declared.size(); ++index) {
        key |= declared[index].encoded(arguments[index]) << shift;
        shift += declared[index].bits;
        notes().key_arguments.push_back(std::string(declared[index].name) + "=" +
                                        std::to_string(arguments[index]));
    }
    return key;
}

}  // namespace ascend_sim

int32_t CheckLogLevel(int32_t /*moduleId*/, int32_t logLevel) {
    return logLevel >= DLOG_ERROR ? 1 : 0;
}

void DlogRecord(int32_t /*moduleId*/, int32_t level, const char* format, ...) {
    char text[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof(text), format, arguments);
    va_end(arguments);
    if (level >= DLOG_ERROR) {
        ascend_sim::notes().errors.emplace_back(text);
    }
}
