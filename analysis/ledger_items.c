#include "analysis/ledger_items.h"

const char *const item_names[ITEM_COUNT] = {
#define X(name) [ITEM_##name] = #name,
    LEDGER_ITEMS(X)
#undef X
};
