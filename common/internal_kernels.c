#include "common/internal_kernels.h"

#include "common/text.h"

// tests/gpu/test_rules.py and `ctxtrace doctor` confirm them.
static const struct {
    const char *branch;
    int architecture;
} confirmed[] = {
    {"580.", 90}, // H100 and H200, with 580.178.04
};

enum {
    MOST_WITHOUT_KERNEL = 4096, // a memset, unless the memory is managed
    LARGE_COPY = 1 << 20,       // also what the driver stages at a time
    LINE = 128,                 // a large copy's body starts on one
    BODY_BLOCK = 4096,
    MOST_BLOCKS = 65535,
    MOST_ROWS_A_BLOCK_EACH = 65531,
};

// The greatest that were tried, or that a grid can hold.
#define MOST_BYTES (UINT64_C(1) << 42)
#define MOST_STAGED_BYTES (UINT64_C(1) << 36)
enum { MOST_ROWS = 3 * MOST_ROWS_A_BLOCK_EACH };

// An operation is split into pieces, and each piece takes one launch.
struct piece {
    enum { FILL, SMALL, BODY, ENDS, PLANE, SOLID } kind;
    struct operation is;
};

struct geometry {
    uint64_t x, y, z, threads;
};

static uint64_t divided_up(uint64_t amount, uint64_t unit)
{
    return (amount + unit - 1) / unit;
}

static uint64_t clamped(uint64_t value, uint64_t least, uint64_t most)
{
    if (value < least)
        return least;
    return value > most ? most : value;
}

static uint64_t starts_and_pitches(const struct operation *is)
{
    return is->to | is->from | is->to_pitch | is->from_pitch;
}

static bool always(const struct operation *is)
{
    (void)is;
    return true;
}

static bool fills_words(const struct operation *is)
{
    return is->value_bytes == 4 ||
           (starts_and_pitches(is) % 4 == 0 && is->width / is->value_bytes % 4 == 0);
}

static bool copies_words(const struct operation *is)
{
    return (starts_and_pitches(is) | is->width) % 4 == 0;
}

static bool is_long_and_aligned_alike(const struct operation *is)
{
    return is->width > 1024 && (is->to - is->from) % 4 == 0;
}

static bool has_aligned_body(const struct operation *is)
{
    return starts_and_pitches(is) % 4 == 0 || (is->to - is->from) % LINE == 0;
}

static bool is_tall(const struct operation *is)
{
    return is->rows > MOST_ROWS_A_BLOCK_EACH;
}

static bool has_one_pitch(const struct operation *is)
{
    return is->to_pitch == is->from_pitch;
}

static bool has_aligned_rows(const struct operation *is)
{
    return starts_and_pitches(is) % 16 == 0 && is->width % 4 == 0;
}

static struct geometry to_fill(const struct operation *is)
{
    return (struct geometry){is->width / 8192 ?: 1, is->rows, 1,
                             clamped(divided_up(is->width / 16, 32) * 32, 32, 512)};
}

static struct geometry by_bytes(const struct operation *is)
{
    return (struct geometry){divided_up(is->width, 256), 1, 1, 256};
}

static struct geometry by_words(const struct operation *is)
{
    return (struct geometry){divided_up(is->width, 1024), 1, 1, 256};
}

static struct geometry by_words_with_ends(const struct operation *is)
{
    return (struct geometry){divided_up(is->width + 4, 1024), 1, 1, 256};
}

static struct geometry for_body(const struct operation *is)
{
    uint64_t blocks = (is->width - -is->to % LINE) / BODY_BLOCK;
    uint64_t rows = divided_up(blocks, MOST_BLOCKS);
    return (struct geometry){blocks / rows, rows, 1, 256};
}

static struct geometry for_plane(const struct operation *is)
{
    return (struct geometry){divided_up(is->width + is->to % 64, 512),
                             is_tall(is) ? is->rows / 3 + 1 : is->rows, 1, 128};
}

static struct geometry for_solid(const struct operation *is)
{
    uint64_t fewest_threads = has_aligned_rows(is) ? 1 : clamped(is->width, 1, 22);
    return (struct geometry){clamped(divided_up(is->width / 4, 1024), 1, 8), is->rows, is->layers,
                             clamped(is->width / 4, fewest_threads, 1024)};
}

// The first row that fits a piece is the one.
static const struct rule {
    unsigned piece;
    bool (*applies)(const struct operation *is);
    const char *kernel;
    struct geometry (*geometry)(const struct operation *is);
} rules[] = {
    {FILL, fills_words, "memset32", to_fill},
    {FILL, always, "memset8", to_fill},
    {SMALL, copies_words, "memcpy32_post", by_words},
    {SMALL, is_long_and_aligned_alike, "memcpy_post_faster", by_words_with_ends},
    {SMALL, always, "memcpy_post", by_bytes},
    {BODY, has_aligned_body, "memcpy128", for_body},
    {BODY, always, "memcpy128_unaligned", for_body},
    {ENDS, always, "memcpy_pre_post", by_bytes},
    {PLANE, is_tall, "memcpyDtoD2D_aligned", for_plane},
    {PLANE, has_one_pitch, "memcpyDtoD2D_aligned_smallsamepitch", for_plane},
    {PLANE, always, "memcpyDtoD2D_aligned_smalldiffpitch", for_plane},
    {SOLID, has_aligned_rows, "memcpyDtoD3DAligned", for_solid},
    {SOLID, always, "memcpyDtoD3DMisaligned", for_solid},
};

struct visitor {
    launch_visitor *visit;
    void *data;
};

static void launch(struct visitor visitor, struct piece piece)
{
    const struct rule *rule = rules;
    while (rule->piece != piece.kind || !rule->applies(&piece.is))
        rule++;
    struct geometry geometry = rule->geometry(&piece.is);
    visitor.visit(&(struct predicted_launch){rule->kernel,
                                             {true, geometry.x, geometry.y, geometry.z},
                                             {true, geometry.threads, 1, 1}},
                  visitor.data);
}

static void launch_for_rows(struct visitor visitor, struct piece piece)
{
    for (uint64_t left = piece.is.rows; left; left -= piece.is.rows) {
        piece.is.rows = clamped(left, 1, MOST_BLOCKS);
        launch(visitor, piece);
    }
}

static void split_memset(struct visitor visitor, struct operation is)
{
    if (is.rows > 1 && is.to_pitch != is.width) {
        launch_for_rows(visitor, (struct piece){FILL, is});
        return;
    }
    // The kernel is chosen for one row, and then made to fill them all.
    is.to_pitch = 0;
    is.to = !fills_words(&is);
    is.value_bytes = is.to ? 1 : 4;
    is.width *= is.rows;
    is.rows = 1;
    if (is.width > MOST_WITHOUT_KERNEL || is.route == ROUTE_MANAGED)
        launch(visitor, (struct piece){FILL, is});
}

static void split_flat_copy(struct visitor visitor, uint64_t to, uint64_t from, uint64_t bytes)
{
    struct operation is = {.to = to, .from = from, .width = bytes};
    if (bytes >= LARGE_COPY) {
        struct geometry body = for_body(&is);
        launch(visitor, (struct piece){BODY, is});
        is.width -= body.x * body.y * BODY_BLOCK;
    }
    if (is.width)
        launch(visitor, (struct piece){bytes >= LARGE_COPY && to % LINE ? ENDS : SMALL, is});
}

// The driver's own buffer stands in for the pageable side.
static void split_staged_copy(struct visitor visitor, const struct operation *is)
{
    for (uint64_t done = 0; done < is->width; done += LARGE_COPY)
        split_flat_copy(visitor, is->route == ROUTE_FROM_PAGEABLE ? is->to : 0,
                        is->route == ROUTE_TO_PAGEABLE ? is->from : 0,
                        clamped(is->width - done, 1, LARGE_COPY));
}

static bool is_staged(const struct operation *is)
{
    return is->route == ROUTE_FROM_PAGEABLE || is->route == ROUTE_TO_PAGEABLE;
}

static bool has_rule(const struct operation *is)
{
    if (is->route == ROUTE_UNKNOWN || is->width > MOST_BYTES || is->rows > MOST_ROWS ||
        is->layers > MOST_BLOCKS || is->value_bytes > 4)
        return false;
    return !is_staged(is) || (is->rows * is->layers == 1 && is->width <= MOST_STAGED_BYTES);
}

bool predict_launches(const struct operation *operation, launch_visitor *visit, void *data)
{
    struct visitor visitor = {visit, data};
    struct operation is = *operation;
    is.rows = is.rows ?: 1;
    is.layers = is.layers ?: 1;
    if (is.route == ROUTE_COPY_ENGINE)
        return true;
    if (!has_rule(&is))
        return false;
    if (!is.width)
        return true;

    if (is.value_bytes)
        split_memset(visitor, is);
    else if (is_staged(&is))
        split_staged_copy(visitor, &is);
    else if (is.rows * is.layers == 1)
        split_flat_copy(visitor, is.to, is.from, is.width);
    else if (is.layers == 1 && copies_words(&is))
        launch(visitor, (struct piece){PLANE, is});
    else
        launch_for_rows(visitor, (struct piece){SOLID, is});
    return true;
}

static void count_one(const struct predicted_launch *launch, void *count)
{
    (void)launch;
    ++*(int64_t *)count;
}

int64_t count_predicted_launches(const struct operation *operation)
{
    int64_t count = 0;
    return predict_launches(operation, count_one, &count) ? count : UNKNOWN;
}

static void keep(const struct predicted_launch *launch, void *kept)
{
    *(struct predicted_launch *)kept = *launch;
}

struct predicted_launch predict_zero_fill(uint64_t bytes, bool managed)
{
    struct predicted_launch kept = {0};
    predict_launches(&(struct operation){managed ? ROUTE_MANAGED : ROUTE_DEVICE, .width = bytes,
                                         .value_bytes = 1},
                     keep, &kept);
    return kept;
}

bool zero_fill_takes_kernel(uint64_t bytes, bool managed, bool is_in_library)
{
    return !(managed && is_in_library) && predict_zero_fill(bytes, managed).name;
}

bool rules_were_confirmed_on(const char *release, int architecture)
{
    for (size_t i = 0; release && i < COUNT_OF(confirmed); i++)
        if (starts_with(release, confirmed[i].branch) && architecture == confirmed[i].architecture)
            return true;
    return false;
}
