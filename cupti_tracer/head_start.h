// Runs one piece of work on another thread while this one waits for the driver.
#pragma once

void head_start_begin(void (*work)(void));

// On return the work is either complete or will never begin.
void head_start_end(void);

void head_start_reset_in_child(void);
