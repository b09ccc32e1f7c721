// What each of the driver's requests to its kernel module is for.
#pragma once

#include <stdint.h>

#include "analysis/ledger_items.h"

enum ledger_item purpose_of(int64_t request, int64_t class);
