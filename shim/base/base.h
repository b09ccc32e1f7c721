// All of this layer that the others use at every turn. Read rules.h first.
#pragma once

#include "shim/base/arena.h"
#include "shim/base/clock.h"
#include "shim/base/events.h"
#include "shim/base/locks.h"
#include "shim/base/own_work.h"
#include "shim/base/phase.h"
#include "shim/base/rules.h"
#include "shim/base/self.h"
