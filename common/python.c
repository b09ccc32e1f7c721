#include "common/python.h"

#include <string.h>

enum { ABSENT = -1, FIRST_SELF_DESCRIBING = 13, LATEST = 15, MOST_THREADS = 4096 };

// In a build with a GIL: PyObject.ob_type, the length of text or bytes, text's state, and the
// bytes.
enum { TYPE = 8, LENGTH = 16, TEXT_STATE = 32, BYTES_DATA = 32 };

enum { FIRST_NATIVE_OWNER = 3 }; // FRAME_OWNED_BY_CSTACK or, from 3.14, _INTERPRETER
enum { TAG_BITS = 3 };           // from 3.14, in a frame's references

// Where glibc's descriptor of a thread has its kernel id.
#ifdef __aarch64__
enum { PTHREAD_TID = 208 };
#else
enum { PTHREAD_TID = 720 };
#endif

// From CPython's headers, for 64 bits. tests/test_python.py runs each version.
static const struct python_layout old_layouts[] = {
    [9] = {32, 8, 8, 176, 24, ABSENT, 24, 32, 104, 360, ABSENT, ABSENT, 104, 112, 40, 120, ABSENT,
           48, 72},
    [10] = {32, 8, 8, 176, 24, ABSENT, 24, 32, 96, 352, ABSENT, ABSENT, 104, 112, 40, 120, ABSENT,
            48, 72},
    [11] = {40, 16, 8, 152, 56, 8, 48, 32, 56, 72, 68, ABSENT, 112, 120, 72, 136, 184, 48, 72},
    [12] = {40, 72, 8, 136, 56, 0, 8, 0, 56, 72, ABSENT, 70, 112, 120, 68, 136, 192, 40, 56},
};

// Later ones publish their offsets in _Py_DebugOffsets, at the start of _PyRuntime. This is where
// in that structure the offsets of each type begin.
static const struct published {
    short next_thread, thread_frame, thread_id, frame, code, type, text, copy_index;
} published[] = {
    [13] = {168, 184, 192, 232, 280, 360, 560},
    [14] = {192, 208, 216, 256, 320, 408, 640, 304},
    [15] = {192, 208, 240, 320, 384, 472, 736, 368},
};

static uintptr_t word_at(const struct python *python, uintptr_t object, int offset)
{
    uintptr_t word;
    return object && python->read(python->memory, &word, object + offset, sizeof word) ? word : 0;
}

static uint32_t number_at(const struct python *python, uintptr_t object, int offset)
{
    uint32_t number;
    return python->read(python->memory, &number, object + offset, sizeof number) ? number : 0;
}

static bool read_published_layout(struct python *python)
{
    const struct published *at = &published[python->minor];
    uint64_t words[100];
    if (!python->read(python->memory, words, python->runtime, sizeof words) ||
        memcmp(words, "xdebugpy", 8) != 0)
        return false;
#define OFFSET(place, index) ((int)(words[(place) / 8 + (index)] & 0xFFFF))
    bool has_copies = OFFSET(16, 0) && at->copy_index;
    python->layout =
        (struct python_layout){.interpreters = OFFSET(40, 0),
                               .threads = OFFSET(72, 0),
                               .next_thread = OFFSET(at->next_thread, 0),
                               .thread_id = OFFSET(at->thread_id, 0),
                               .thread_frame = OFFSET(at->thread_frame, 0),
                               .cframe_frame = ABSENT,
                               .previous = OFFSET(at->frame, 0),
                               .code = OFFSET(at->frame, 1),
                               .instruction = OFFSET(at->frame, 2),
                               .locals = OFFSET(at->frame, 3),
                               .is_entry = ABSENT,
                               .owner = OFFSET(at->frame, 4),
                               .file = OFFSET(at->code, 0),
                               .name = OFFSET(at->code, 1),
                               .line_table = OFFSET(at->code, 3),
                               .first_line = OFFSET(at->code, 4),
                               .bytecode = OFFSET(at->code, 8),
                               .ascii_data = OFFSET(at->text, 0),
                               .compact_data = OFFSET(at->text, 0) + 16,
                               .header = OFFSET(at->type, 0) - TYPE,
                               .copy_index = has_copies ? OFFSET(at->copy_index, 0) : 0,
                               .bytecode_copies = has_copies ? OFFSET(at->code, 9) : 0};
    return true;
}

bool python_open(struct python *python, uintptr_t (*address_of)(const char *symbol, void *data),
                 void *data)
{
    python->runtime = address_of("_PyRuntime", data);
    if (!python->runtime)
        return false;
    python->code_type = address_of("PyCode_Type", data);
    python->text_type = address_of("PyUnicode_Type", data);
    // Before 3.11 the version is known by what each release added.
    uintptr_t version = address_of("Py_Version", data);
    if (version)
        python->minor = (int)(word_at(python, version, 0) >> 16) - 0x300;
    else if (address_of("PyGC_Enable", data))
        python->minor = 10;
    else
        python->minor = address_of("PyCMethod_New", data) ? 9 : 0;
    if (python->minor < 9 || python->minor > LATEST)
        return false;
    if (python->minor >= FIRST_SELF_DESCRIBING)
        return read_published_layout(python);
    python->layout = old_layouts[python->minor];
    return true;
}

bool python_is_thread(const struct python *python, uintptr_t thread, int tid)
{
    uintptr_t descriptor = word_at(python, thread, python->layout.thread_id);
    return descriptor && number_at(python, descriptor, PTHREAD_TID) == (uint32_t)tid;
}

uintptr_t python_thread(const struct python *python, int tid)
{
    const struct python_layout *layout = &python->layout;
    uintptr_t thread =
        word_at(python, word_at(python, python->runtime, layout->interpreters), layout->threads);
    for (int count = 0; thread && count < MOST_THREADS; count++) {
        if (python_is_thread(python, thread, tid))
            return thread;
        thread = word_at(python, thread, layout->next_thread);
    }
    return 0;
}

uintptr_t python_innermost_frame(const struct python *python, uintptr_t thread)
{
    uintptr_t frame = word_at(python, thread, python->layout.thread_frame);
    return python->layout.cframe_frame == ABSENT
               ? frame
               : word_at(python, frame, python->layout.cframe_frame);
}

bool python_is_generator(const struct python *python, const struct python_frame *frame)
{
    enum { OWNED_BY_GENERATOR = 1, CO_GENERATOR = 0x20, CO_COROUTINE = 0x80 };
    const struct python_layout *layout = &python->layout;
    if (python->minor <= 10) // co_flags is just before co_firstlineno
        return number_at(python, frame->code, layout->first_line - (int)sizeof(int)) &
               (CO_GENERATOR | CO_COROUTINE);
    // In 3.11, owner is just after is_entry.
    return (number_at(python, frame->address,
                      layout->owner == ABSENT ? layout->is_entry + 1 : layout->owner) &
            0xFF) == OWNED_BY_GENERATOR;
}

bool python_read_frame(const struct python *python, uintptr_t address, struct python_frame *frame)
{
    const struct python_layout *layout = &python->layout;
    if (!python->read(python->memory, &frame->previous, address + layout->previous,
                      sizeof frame->previous))
        return false;
    frame->address = address;
    frame->code = word_at(python, address, layout->code) & ~(uintptr_t)TAG_BITS;
    frame->instruction = layout->bytecode == ABSENT
                             ? number_at(python, address, layout->instruction)
                             : word_at(python, address, layout->instruction);
    frame->copy_index = layout->copy_index ? number_at(python, address, layout->copy_index) : 0;
    frame->is_native = layout->owner != ABSENT &&
                       (number_at(python, address, layout->owner) & 0xFF) >= FIRST_NATIVE_OWNER;
    frame->is_first =
        layout->owner == ABSENT &&
        (layout->is_entry == ABSENT || number_at(python, address, layout->is_entry) & 0xFF);
    return true;
}

static int offset_in_bytecode(const struct python *python, const struct python_frame *frame)
{
    const struct python_layout *layout = &python->layout;
    if (layout->bytecode == ABSENT)
        return (int)(frame->instruction << (python->minor == 10));
    uintptr_t start = frame->code + layout->bytecode;
    if (frame->copy_index) // the array of copies begins with its length
        start = word_at(python, word_at(python, frame->code, layout->bytecode_copies),
                        8 * (1 + (int)(frame->copy_index % MOST_THREADS)));
    return (int)(frame->instruction - start);
}

bool python_read_position(const struct python *python, const struct python_frame *frame,
                          struct python_position *position)
{
    const struct python_layout *layout = &python->layout;
    if (word_at(python, frame->code, layout->header + TYPE) != python->code_type)
        return false;
    *position = (struct python_position){
        word_at(python, frame->code, layout->file), word_at(python, frame->code, layout->name),
        word_at(python, frame->code, layout->line_table),
        (int)number_at(python, frame->code, layout->first_line), offset_in_bytecode(python, frame)};
    return true;
}

// A code object's table of lines, read a piece at a time.
struct line_table {
    const struct python *python;
    uintptr_t next;
    size_t left, used, filled;
    unsigned char piece[256];
};

// Negative at the end.
static int next_byte(struct line_table *table)
{
    if (table->used == table->filled) {
        size_t size = table->left < sizeof table->piece ? table->left : sizeof table->piece;
        if (!size || !table->python->read(table->python->memory, table->piece, table->next, size))
            return -1;
        table->next += size;
        table->left -= size;
        table->used = 0;
        table->filled = size;
    }
    return table->piece[table->used++];
}

// Pairs of steps in the bytecode and in lines. In 3.9 a pair leads to a range, and in 3.10 it is
// one.
static int line_from_pairs(struct line_table *table, unsigned line, int offset,
                           bool pairs_are_ranges)
{
    enum { NO_LINE = -128 };
    for (int end = 0, length; (length = next_byte(table)) >= 0;) {
        int step = (next_byte(table) ^ 0x80) - 0x80;
        bool has_line = !pairs_are_ranges || step != NO_LINE;
        end += length;
        if (end > offset && !pairs_are_ranges)
            break;
        line += has_line ? step : 0;
        if (end > offset)
            return has_line ? (int)line : 0;
    }
    return pairs_are_ranges ? -1 : (int)line;
}

static int signed_varint(struct line_table *table)
{
    unsigned value = 0;
    for (int shift = 0, byte = 0x40; byte > 0 && byte & 0x40 && shift < 30; shift += 6) {
        byte = next_byte(table);
        value |= (byte & 0x3FU) << shift;
    }
    return value & 1 ? -(int)(value >> 1) : (int)(value >> 1);
}

// The format of 3.11 and later, from InternalDocs/code_objects.md. Only an entry's first byte has
// its top bit set.
static int line_from_locations(struct line_table *table, unsigned line, int offset)
{
    enum { SAME_LINE = 10, NO_COLUMNS = 13, NO_LINE = 15 };
    for (int end = 0, byte; (byte = next_byte(table)) >= 0;) {
        int form = byte >> 3 & 15;
        if (!(byte & 0x80))
            continue;
        if (form >= NO_COLUMNS && form != NO_LINE)
            line += signed_varint(table);
        else if (form > SAME_LINE && form < NO_COLUMNS)
            line += form - SAME_LINE;
        end += 2 * (1 + (byte & 7));
        if (end > offset)
            return form == NO_LINE ? 0 : (int)line;
    }
    return -1;
}

int python_line(const struct python *python, const struct python_position *position)
{
    enum { LARGEST_TABLE = 1 << 22 };
    int header = python->layout.header;
    struct line_table table = {python, position->line_table + header + BYTES_DATA,
                               word_at(python, position->line_table, header + LENGTH)};
    if (position->offset < 0) // it has not begun
        return position->offset >= -2 ? position->first_line : -1;
    if (table.left > LARGEST_TABLE)
        return -1;
    if (python->minor <= 10)
        return line_from_pairs(&table, position->first_line, position->offset, python->minor == 10);
    return line_from_locations(&table, position->first_line, position->offset);
}

uintptr_t python_first_argument(const struct python *python, const struct python_frame *frame)
{
    return word_at(python, frame->address, python->layout.locals) & ~(uintptr_t)TAG_BITS;
}

static char *append_utf8(char *out, uint32_t code)
{
    if (code < 0x80 || (code >= 0xDC80 && code <= 0xDCFF)) { // the second is a path's stray byte
        *out++ = (char)code;
        return out;
    }
    int extra = code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    *out++ = (char)(0xFF80 >> extra | code >> 6 * extra);
    while (extra--)
        *out++ = (char)(0x80 | (code >> 6 * extra & 0x3F));
    return out;
}

bool python_read_text(const struct python *python, uintptr_t object,
                      char text[static PYTHON_TEXT_BYTES])
{
    enum { WIDTH = 7, IS_COMPACT = 8, IS_ASCII = 16 };
    const struct python_layout *layout = &python->layout;
    unsigned char units[4 * PYTHON_TEXT_CHARACTERS];
    // The bits come after those for interning, which take a whole byte where threads can race.
    unsigned state =
        number_at(python, object, layout->header + TEXT_STATE) >> (layout->bytecode_copies ? 8 : 2);
    size_t width = state & WIDTH, length = word_at(python, object, layout->header + LENGTH);
    size_t skipped = length > PYTHON_TEXT_CHARACTERS ? length - PYTHON_TEXT_CHARACTERS : 0;
    uintptr_t data = object + (state & IS_ASCII ? layout->ascii_data : layout->compact_data);
    if (word_at(python, object, layout->header + TYPE) != python->text_type ||
        !(state & IS_COMPACT) || !width || width > 4 ||
        !python->read(python->memory, units, data + skipped * width, (length - skipped) * width))
        return false;
    for (size_t i = 0; i < length - skipped; i++) {
        uint32_t code = 0;
        memcpy(&code, units + i * width, width);
        text = append_utf8(text, code);
    }
    *text = '\0';
    return true;
}
