#include "util/json_line.h"

#include <simdjson.h>
#include <vector>

static_assert(JSON_LINE_PADDING >= simdjson::SIMDJSON_PADDING);

static std::vector<token> tokens;

// NOLINTNEXTLINE(misc-no-recursion): the parser limits the depth
static void flatten(std::string_view key, simdjson::dom::element element)
{
    using type = simdjson::dom::element_type;
    size_t index = tokens.size();
    token &added = tokens.emplace_back(token{key.data(), uint32_t(key.size()), TOKEN_OTHER, 1});
    switch (element.type()) {
    case type::INT64:
        added.type = TOKEN_INTEGER;
        added.integer = element.get_int64().value_unsafe();
        return;
    case type::BOOL:
        added.type = element.get_bool().value_unsafe() ? TOKEN_TRUE : TOKEN_FALSE;
        return;
    case type::STRING:
        added.type = TOKEN_TEXT;
        added.text = element.get_c_str().value_unsafe();
        return;
    case type::ARRAY:
        added.type = TOKEN_ARRAY;
        for (simdjson::dom::element item : simdjson::dom::array(element))
            flatten({}, item);
        break;
    case type::OBJECT:
        added.type = TOKEN_OBJECT;
        for (simdjson::dom::key_value_pair member : simdjson::dom::object(element))
            flatten(member.key, member.value);
        break;
    default:
        return;
    }
    tokens[index].size = tokens.size() - index;
}

const token *parse_json_line(const char *line, size_t length)
{
    static simdjson::dom::parser parser;
    simdjson::dom::element root;
    if (parser.parse(line, length, false).get(root) != simdjson::SUCCESS)
        return nullptr;
    tokens.clear();
    flatten({}, root);
    return tokens.data();
}
