// The rows of ledgers, in words.
#pragma once

#include "analysis/ledgers.h"

const char *row_label(const struct ledger_row *row);
